"""The payroll system of the expenses example, which reimburses claims."""

from ..shop import Data, Handler, Params, Refusal


def reimburse(data: Data, params: Params) -> Data:
    employee, category = params.text("employee"), params.text("category")
    if params.amount("amount") <= 0:
        raise Refusal("the amount must be above 0")
    reference = f"P{1001 + len(data['reimbursements'])}"
    paid = {"reference": reference, "employee": employee, "category": category, "amount": params["amount"]}
    data["reimbursements"].append(paid)
    return paid


ROUTES: dict[str, Handler] = {"POST /reimbursements": reimburse}
