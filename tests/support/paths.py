"""Shapes of text, threads and tuning that send `auto` down each path for a free intercept."""

NO_NEWTON = {"choice.first_budget_share": 1e-9, "choice.newton_margin": 1e9}
NEWTON = {"choice.step_wait": 1e5, "choice.first_budget_share": 10, "choice.raw_ratio": 1e-9}
NEWTON |= {"choice.class_raw_ratio": 1e-9, "choice.least_reach": 1e9}
AT_REST = {"dual.momentum.memory_share": 1e-30}
NO_FACTOR = {
    f"primal.cost.{name}": 1e-9
    for name in ("always_narrow", "dearest_factor", "dearest_cornered_factor")
}
PATHS = {
    "newton-cholesky": ((3000, 30, 8), 1, NEWTON),
    "newton-cg": ((3000, 100, 8), 1, NEWTON | NO_FACTOR),
    "proximal-descent": ((1500, 100_000, 20), 2, NO_NEWTON),
    "proximal-descent-replicas": ((6000, 300, 20), 2, NO_NEWTON),
    "proximal-descent-stripes": ((200, 100_000, 300), 2, NO_NEWTON),
}
