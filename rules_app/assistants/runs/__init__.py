"""Work of many steps: a model or an outside agent proposes, and each action goes through the gate."""
