"""Facts about real numbers. Each returns its premises and its conclusion."""

import inspect

from tests.proofs.harness.logic import assume, conclude, require_valid
from tests.proofs.harness.values import EXACT, Number


def apply_lemma(lemma, *values):
    """Prove `lemma` for all reals, conclude its premises at `values`, and assume its conclusion."""
    variables = [Number(f"|{name}|", EXACT) for name in inspect.signature(lemma).parameters]
    require_valid(lemma.__name__, *lemma(*variables))
    premises, conclusion = lemma(*values)
    conclude(f"{lemma.__name__}: premises", *premises)
    assume(conclusion)


def apply_cauchy_schwarz(u, v):
    """Assume the law that test_laws_of_the_dot_product proves."""
    assume(u @ u >= 0, v @ v >= 0, (u @ v) * (u @ v) <= (u @ u) * (v @ v))


def apply_equality(u, v, direction):
    """From u = v, conclude that u·direction = v·direction."""
    gap = u - v
    apply_cauchy_schwarz(gap, direction)
    apply_lemma(bound_zero_product, gap @ direction, gap @ gap, direction @ direction)


def bound_zero_product(uv, uu, vv):
    return [uv * uv <= uu * vv, uu == 0], uv == 0


def bound_product(uv, uu, vv, uu_limit, vv_limit):
    premises = [uu >= 0, vv >= 0, uv * uv <= uu * vv, uu <= uu_limit, vv <= vv_limit]
    return premises, uv * uv <= uu_limit * vv_limit


def bound_updates(along, norm2, uu, k, eta, gamma, r2):
    """u·θ grows like k and ‖θ‖ at most like √k, so k is bounded."""
    signs = [eta > 0, gamma > 0, r2 > 0, uu > 0, k >= 0]
    growth = [along >= k * eta * gamma, norm2 <= k * eta * eta * r2, along * along <= uu * norm2]
    return signs + growth, k * gamma * gamma <= r2 * uu


def bound_distance_change(along_theta, along_v, step2, eta, r2):
    """The conclusion's left side is the change of ‖θ - ηR²v‖² in one step."""
    premises = [eta > 0, r2 > 0, along_theta <= 0, along_v >= eta, step2 <= eta * eta * r2]
    return premises, 2 * along_theta - 2 * eta * r2 * along_v + step2 <= -eta * eta * r2


def bound_sum_norm(sum2, cross, z2, n, r2):
    """The triangle inequality: if n rows sum to a norm of at most n·R, so do n + 1."""
    signs = [n >= 0, sum2 >= 0, z2 >= 0]
    premises = [*signs, sum2 <= n * n * r2, z2 <= r2, cross * cross <= sum2 * z2]
    return premises, sum2 + 2 * cross + z2 <= (n + 1) * (n + 1) * r2


def bound_mean_step(reciprocal, n, eta, along_theta, along_v, sum2, r2):
    """The mean of n mistakes satisfies the inequalities of one mistake."""
    signs, rate = [eta > 0, n >= 0, reciprocal * n == 1], eta * reciprocal
    premises = [*signs, along_theta <= 0, along_v >= n, sum2 <= n * n * r2]
    direction = (rate * along_theta <= 0) & (rate * along_v >= eta)
    return premises, direction & (rate * rate * sum2 <= eta * eta * r2)


def bound_shortfall_sum(total, k, d2, d):
    """Cauchy-Schwarz for a running sum: (Σd)² <= k·Σd²."""
    premises = [k >= 0, d2 >= 0, total * total <= k * d2]
    return premises, (total + d) * (total + d) <= (k + 1) * (d2 + d * d)


def bound_updates_with_shortfall(along, norm2, total, k, eta, gamma, r, d):
    signs = [eta > 0, gamma > 0, r > 0, d >= 0, k >= 0, total * total <= k * d * d]
    growth = [along >= eta * (k * gamma - total), norm2 <= k * eta * eta * r * r]
    return [*signs, *growth, along * along <= norm2], k * gamma * gamma <= (r + d) * (r + d)


def cancel_factor(left, right, factor):
    return [factor > 0, left * factor <= right * factor], left <= right


def divide_bound(k, least, uu, gamma2, r2):
    premises = [least > 0, uu > 0, gamma2 * uu == least * least, k * least * least <= r2 * uu]
    return premises, (gamma2 > 0) & (k * gamma2 <= r2)
