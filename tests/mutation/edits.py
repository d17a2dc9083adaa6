"""Mistakes that could be made in the methods and the certificate, as (old, new) by file."""

EDITS = {
    "dual/paper.c": [
        ("z = sign * row_dot", "z = row_dot"),
        ("C = cost_of(p, i)", "C = p->C"),
        ("if (!(slack > 0))", "if (!(slack > -1e-3))"),
        ("if (step != 0) row_add", "if (step > 0) row_add"),
        ("policy == LOCKED ? lock_row(&paper->locks, x, held) : 0", "0"),
        ("DEFINE_UPDATE(atomic, ATOMIC)", "DEFINE_UPDATE(atomic, WILD)"),
    ],
    "dual/walk.h": [
        ("slack > walk->shrink_margin", "false"),
        ("step * (q + mu / 2)", "step * (q + mu)"),
    ],
    "dual/active.c": [("k += size)", "k += size + 1)")],
    "dual/safeguard.c": [("transfer(guard->active, s->iterate, saved);", "")],
    "dual/local.h": [
        ("walk->q[i] * by.sigma", "walk->q[i]"),
        ("sign * step * by.spread", "sign * step"),
        ("alpha + by.gamma * step", "alpha + step"),
        (" * metric.bias_share", ""),
        (" * metric.feature_share", ""),
    ],
    "dual/momentum.c": [("sign_of(&p, *i) * m.pushes[*i]", "m.pushes[*i]")],
    "dual/proximal.c": [
        ("job.pace * t.shares[k] * lag", "job.pace * lag"),
        ("of_features + of_bias * metric.bias_share", "of_features + of_bias"),
        ("factor / (factor - 1 + 1 / t.shares[k])", "t.shares[k]"),
    ],
    "dual/stripes.c": [
        ("double product = bias * bias_weight", "double product = 0"),
        ("t > 0 ? cuts[t - 1] : 0", "t > 1 ? cuts[t - 1] : 0"),
    ],
    "dual/accelerated.c": [("a->scheme == RACING && lost >", "false && lost >")],
    "primal/passes.c": [
        ("s->iterate.w, -stride, w_bar", "s->iterate.w, -1, w_bar"),
        ("curvatures[k] *= (double)stride", "curvatures[k] *= 1"),
    ],
    "primal/costs.c": [("if (p->loss.smooth) return cost->cg", "if (false) return cost->cg")],
    "primal/newton.c": [("|| is_crawling(run)", "|| (is_crawling(run), false)")],
    "auto/choice.c": [("a->plan = safer_plan(a->plan)", "safer_plan(a->plan)")],
    "dual/blocks.c": [("b->written.count = 0;", "")],
    "linalg/normal.c": [("root * (line[j] - normal->mean[j])", "root * line[j]")],
    "primal/working_batches.c": [
        ("sums.slope -= change * cross / 2;", ""),
        ("weight + down < 0 && !penalty.positive", "weight + down < 0"),
    ],
    "linalg/rows.h": [
        ("X->n_features, scale * X->bias,", "X->n_features, scale,"),
        (
            "product_at(storage, policy, row, w, k + 3)",
            "product_at(storage, policy, row, w, k + 2)",
        ),
        ("row.length == X->n_features && X->ascending", "row.length == X->n_features"),
    ],
    "linalg/products.c": [("count += factors[k] != 0", "count += factors[k] > 0")],
    "linalg/algebra.c": [("for (int t = 1;", "for (int t = 2;")],
    "model/losses/residual.h": [
        ("loss.smooth ? 0.5 / C", "loss.smooth ? 1 / C"),
        ("alpha * share / 4", "alpha * share / 2"),
        ("loss.epsilon * fabs(alpha)", "loss.epsilon * alpha"),
        (
            "(alpha > 0 ? b - z : z - b) - loss.epsilon",
            "(alpha > 0 ? b - z : z - b) + loss.epsilon",
        ),
    ],
    "model/losses/logistic.h": [("last_move = 1e-7", "last_move = 1e-2")],
    "model/block.c": [("apply_signs(problem, rows, factors);", "")],
    "model/certificate.c": [
        ("dot(w, w, length)", "dot(w_bar, w_bar, length)"),
        ("dot(w_bar, w_bar, length)", "dot(w, w, length)"),
    ],
    "model/bounds.c": [
        (".drift = sqrt(norms.drift)", ".drift = norms.drift"),
        (" + loss_error(p, sums.losses, spread) +", " +"),
        ("c.floor >= 0 ? c.high : c.low", "c.floor >= 0 ? 2 * c.high : c.low"),
        ("c.high + half_square(drift)", "c.high"),
    ],
    "model/sharp.c": [("loss_short_by(centred, above(r), b, C)", "0")],
    "linalg/wide.h": [("fma(x, y, -product)", "0")],
    "model/best.c": [("if (c.high < best->high)", "if (true)")],
    "model/monitor.c": [
        ("converged = monitor->proof.gap <= tol", "converged = monitor->proof.gap <= 2e-4"),
        ("1 + nudge, w", "1, w"),
        ("epochs_spent(s) + epochs > s->monitor", "epochs_spent(s) > s->monitor"),
        ("lost = c.drift * c.drift / 2", "lost = c.drift * c.drift"),
    ],
}
