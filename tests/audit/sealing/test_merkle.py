from hashlib import sha256

from hypothesis import given
from hypothesis import strategies as st

from audit_app.sealing.merkle import Tree, leaf_hash, root_from

LEAVES = st.lists(st.binary(max_size=4), min_size=1, max_size=70, unique=True)


def split(items):
    return 1 << (len(items) - 1).bit_length() - 1


def rfc_root(items):
    if len(items) == 1:
        return sha256(b"\x00" + items[0]).digest()
    return sha256(b"\x01" + rfc_root(items[: split(items)]) + rfc_root(items[split(items) :])).digest()


def rfc_path(index, items):
    if len(items) == 1:
        return []
    left, right = items[: split(items)], items[split(items) :]
    if index < len(left):
        return [*rfc_path(index, left), rfc_root(right)]
    return [*rfc_path(index - len(left), right), rfc_root(left)]


@given(LEAVES, st.data())
def test_roots_and_proofs_are_those_of_the_recursive_definition(items, data):
    tree, index = Tree(list(map(leaf_hash, items))), data.draw(st.integers(0, len(items) - 1))
    assert (tree.root, tree.proof(index)) == (rfc_root(items), rfc_path(index, items))
    assert root_from(leaf_hash(items[index]), index, len(items), tree.proof(index)) == tree.root


@given(LEAVES, st.data())
def test_a_proof_holds_for_no_other_leaf_place_or_path(items, data):
    tree, index = Tree(list(map(leaf_hash, items))), data.draw(st.integers(0, len(items) - 1))
    leaf, size, proof = leaf_hash(items[index]), len(items), tree.proof(index)
    elsewhere = data.draw(st.integers(-2, size + 2).filter(lambda other: other != index))
    assert root_from(leaf_hash(b"another"), index, size, proof) != tree.root
    assert root_from(leaf, elsewhere, size, proof) != tree.root
    assert root_from(leaf, index, size, [*proof, leaf]) is None
    for at in range(len(proof)):
        assert root_from(leaf, index, size, proof[:at] + proof[at + 1 :]) is None
        assert root_from(leaf, index, size, [*proof[:at], leaf, *proof[at + 1 :]]) != tree.root
