/* Common features make up most of a row's norm and so keep its steps short, although the other
 * rows pin their weights down. Damping ties each such weight to its value before the sweep: the
 * proximal point method, in a metric that follows the columns' norms. A weight then takes only a
 * share of each write, so rows look shorter and steps are longer. It makes up the rest in later
 * sweeps: w lags behind w-bar, and meets it at the optimum. */
#ifndef PASSCODE_DAMPING_H
#define PASSCODE_DAMPING_H

#include "solver.h"

/* Damps all weights, or the bias alone, or none, whichever pays. w must be w-bar. */
void start_damping(Solver *s);
void stop_damping(Solver *s);

INLINE bool is_damped(const Solver *s) { return s->damping.count > 0; }
INLINE bool damps_all(const Solver *s) { return s->damping.count == s->width; }

/* Ties all the weights to a hint, unless it is too long to be near the optimum. Where damping pays,
 * a slightly wrong alpha implies weights that predict far worse than a slightly wrong w does. */
void centre_on(Solver *s, const double *hint);

/* Ties the weights to where they are now. It comes before each sweep. */
void recentre(Solver *s);

/* Makes the ties a quarter as stiff. */
void loosen_ties(Solver *s);

typedef struct {
    double excess; /* what it adds to the gap: |w - w-bar|^2 / 2 */
    double motion; /* how far the damped weights have moved a typical margin since recentring */
} Lag;
Lag measure_lag(Solver *s);

/* w-bar as the sweeps have added it up: w itself, or else a copy in the leader's scratch. */
const double *running_w_bar(Solver *s);

#endif
