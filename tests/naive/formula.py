"""Probabilities from formula.json alone, by the rules that it states, in plain Python."""

from math import exp, log, sqrt


def probabilities(formula, sample):
    """`sample` maps each variable and covariate to its value, or to None."""
    x, classes = [sample[name] for name in formula["variables"]], formula["classes"]
    terms, scores = [], []
    for step in formula["steps"]:
        name = step["step"]
        if name in VALUE_RULES:
            x = VALUE_RULES[name](x, step)
        elif name == "covariates":
            terms = [term_of(sample, *own) for own in zip(step["terms"], step["means"], strict=True)]
        elif name == "adjust":
            x = [v - sum(c * step[f"slope_{i}"][j] for i, c in enumerate(terms, 1)) for j, v in enumerate(x)]
        elif name == "log-odds":
            scores = [
                (step["intercept"] + dot(step["coefficient"], x)) * (own == step["scored"]) for own in classes
            ]
        elif name in ("scores", "margins"):
            scores = [b + dot(step[f"coefficient_{k}"], x) for k, b in enumerate(step["intercepts"], 1)]
            pairs = [[classes.index(own) for own in pair] for pair in step.get("pairs", [])]
        elif name.endswith("pairs"):
            scores = (coupled if name == "coupled pairs" else voted)(scores, pairs, len(classes))
        elif name == "add covariates":
            parts = zip(scores, step["covariate_intercepts"], step["covariate_slopes"], strict=True)
            scores = [score / step["softening"] + b + dot(slopes, terms) for score, b, slopes in parts]
        else:
            odds = [exp((score - max(scores)) / step["temperature"]) for score in scores]
            return [own / sum(odds) for own in odds]
    raise ValueError("The formula ends without probabilities.")


def dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))


def mean(values):
    return sum(values) / len(values)


def term_of(sample, term, centre):
    value = sample[term[0]]
    return 0 if value is None else (value if len(term) == 1 else value.lower() == term[1]) - centre


def logarithm(x, step):
    x = [max(v - floor, 0) for v, floor in zip(x, step.get("floor", [0] * len(x)), strict=True)]
    total = 1 if step["step"] == "log" else sum(x)
    x = [log(v / total + offset) for v, offset in zip(x, step["offset"], strict=True)]
    return [v - mean(x) for v in x] if step["step"] == "clr" else x


def interpolate(x, step):
    gaps = {j: v - step["fill"][j] for j, v in enumerate(x) if v is not None}

    def gap_at(j):
        left = max((i for i in gaps if i <= j), default=min(gaps))
        right = min((i for i in gaps if i >= j), default=max(gaps))
        return gaps[left] + (gaps[right] - gaps[left]) * (j - left) / max(right - left, 1)

    return [fill + gap_at(j) for j, fill in enumerate(step["fill"])]


def snv(x, _):
    centred = [v - mean(x) for v in x]
    return [v / sqrt(dot(centred, centred) / (len(x) - 1)) for v in centred]


def msc(x, step):
    shape = [v - mean(step["reference"]) for v in step["reference"]]
    slope = dot(shape, x) / dot(shape, shape)
    return [(v - mean(x) + slope * mean(step["reference"])) / slope for v in x]


def derivative(x, step):
    kernel = step[f"{step['step']}_kernel"]
    starts = (min(max(j - len(kernel) // 2, 0), len(x) - len(kernel)) for j in range(len(x)))
    return [dot(kernel, x[start : start + len(kernel)]) for start in starts]


def bands(x, step):
    return [
        mean([v for v, other in zip(x, step["band"], strict=True) if other == own]) for own in step["band"]
    ]


def each(rule, *names):
    return lambda x, step: [rule(*own) for own in zip(x, *(step[name] for name in names), strict=True)]


VALUE_RULES = {
    "fill": each(lambda v, fill: fill if v is None else v, "fill"),
    "scale": each(lambda v, centre, weight: (v - centre) * weight, "centre", "weight"),
    "clip": each(lambda v, low, high: min(max(v, low), high), "low", "high"),
    **dict.fromkeys(["log", "log-share", "clr"], logarithm),
    **dict.fromkeys(["derivative1", "derivative2"], derivative),
    **{rule.__name__: rule for rule in (interpolate, snv, msc, bands)},
}


def coupled(margins, pairs, n_classes):
    wins = [0.0] * n_classes
    for margin, (first, second) in zip(margins, pairs, strict=True):
        wins[second] += 1 / (1 + exp(-margin))
        wins[first] += 1 / (1 + exp(margin))
    wins, scores = [1e-7 * (n_classes - 1) + (1 - 2e-7) * own for own in wins], [0.0] * n_classes
    for _ in range(20_000):
        for k in range(n_classes):
            scores[k] += log(wins[k] / (sum(1 / (1 + exp(own - scores[k])) for own in scores) - 0.5))
    return scores


def voted(margins, pairs, n_classes):
    votes, leads = [0] * n_classes, [0.0] * n_classes
    for margin, (first, second) in zip(margins, pairs, strict=True):
        votes[second if margin > 0 else first] += 1
        leads[first], leads[second] = leads[first] - margin, leads[second] + margin
    scores = [own + lead / (2 + 2 * abs(lead)) for own, lead in zip(votes, leads, strict=True)]
    scores[votes.index(max(votes))] = max(scores)
    return scores
