"""Mistakes that could be made in the update loop and the certificate, as (old, new) by file."""

EDITS = {
    "dual/step.h": [
        ("s->damping.q[i] * plan.curvature", "s->damping.q[i]"),
        ("z = sign * product", "z = product"),
        ("C = cost_of(s, i)", "C = s->C"),
        ("if (slack > 0)", "if (slack > -1e-3)"),
        ("slack > stepper->rest_margin", "false"),
        ("sign * step * plan.spread", "sign * step"),
        ("alpha + plan.keep * step", "alpha + step"),
        ("step * (q + mu / 2)", "step * (q + mu)"),
    ],
    "dual/sweep.c": [
        ("if (step.scale != 0) write_row", "if (step.scale > 0) write_row"),
        (" * damping->bias_share", ""),
        (" * damping->feature_share", ""),
        ("policy == LOCKED ? lock_row(s, row, owner->held) : 0", "0"),
        ("owner->undo[kept] = alpha", "owner->undo[kept] = step.alpha"),
        ("update_rows(storage, ATOMIC,", "update_rows(storage, WILD,"),
        ("k += s->block_rows", "k += s->block_rows + 1"),
    ],
    "dual/damping.c": [
        ("d.w[k] += d.shares[k] * lag", "d.w[k] += lag"),
        ("+ k] += lag_at(&d, k)", "+ k] += 0"),
        ("of_features + of_bias * d.bias_share", "of_features + of_bias"),
        ("4 / (3 + 1 / d.shares[k])", "d.shares[k]"),
    ],
    "dual/stripes.c": [
        ("double product = bias * bias_weight", "double product = 0"),
        ("stripe > 0 ? cuts[stripe - 1] : 0", "stripe > 1 ? cuts[stripe - 1] : 0"),
    ],
    "kernels/rows.h": [
        ("X->n_features, scale * X->bias)", "X->n_features, scale)"),
        (
            "product_at(storage, policy, row, w, k + 3)",
            "product_at(storage, policy, row, w, k + 2)",
        ),
        ("row.length == X->n_features && X->ascending", "row.length == X->n_features"),
    ],
    "kernels/losses.h": [
        ("(loss.logistic ? 4 : 0.5) / C", "(loss.logistic ? 4 : 1) / C"),
        ("alpha * share / 4", "alpha * share / 2"),
        ("loss.epsilon * fabs(alpha)", "loss.epsilon * alpha"),
        ("if (move > 1e-7) continue", "if (move > 1e-2) continue"),
        (
            "(alpha > 0 ? b - z : z - b) - loss.epsilon",
            "(alpha > 0 ? b - z : z - b) + loss.epsilon",
        ),
    ],
    "certificate.c": [
        ("count += s->alpha[i] != 0", "count += s->alpha[i] > 0"),
        ("sign_of(s, i) * s->alpha[i]", "s->alpha[i]"),
        ("for (int t = 1; t < s->n_workers; t++)", "for (int t = 2; t < s->n_workers; t++)"),
        ("own += weight * weight", "own += w_bar[j] * w_bar[j]"),
        ("implied += w_bar[j] * w_bar[j]", "implied += weight * weight"),
        ("sqrt(sums.drift_squared)", "sums.drift_squared"),
        ("(c.primal - c.dual) / c.primal, 0)", "(c.primal - c.dual) / fabs(c.dual), 0)"),
        ("c.dual >= 0 ? 0 : INFINITY", "c.dual > 0 ? 0 : INFINITY"),
        ("progress.gap <= s->settings.tol", "progress.gap <= 2 * s->settings.tol"),
        ("s->epochs + epochs > s->settings.max_epochs", "s->epochs > s->settings.max_epochs"),
        ("lost = c.drift * c.drift / 2", "lost = c.drift * c.drift"),
    ],
}
