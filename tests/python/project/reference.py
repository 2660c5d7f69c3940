def affine(x, bias, *, factor, negates):
    return x * (-factor if negates else factor) + (0 if bias is None else bias)


def affine_case(draw):
    count = draw.size("count", high=300)
    bias = draw.array("bias", count) if draw.choice("has_bias", [False, True]) else None
    attributes = {"factor": draw.choice("factor", [1.5, -3.0]), "negates": draw.choice("negates", [False, True])}
    return {"x": draw.array("x", count), "bias": bias, **attributes}


def accumulate(total, step):
    return total + step


def sift(x):
    return x[0][x[0] > 0], [-one for one in x]
