/* Common features make up most of a row's norm and so keep its steps short, although the other
 * rows pin their weights down. So each sweep adds a proximal term, kappa_j (w_j - c_j)^2 / 2, to
 * the primal, where the centre c is w before the sweep and kappa follows the columns' norms.
 *
 * Weight j then takes only a share 1 / (1 + kappa_j) of each write, so rows look shorter and steps
 * are longer. It makes up the rest in later sweeps: w lags behind w-bar by kappa_j (w_j - c_j), and
 * meets it at the optimum.
 *
 * A free intercept has no penalty but such a term, and its lag is its entry of w-bar, which must
 * come to 0. That is the augmented Lagrangian method, with one sweep for each move of the centre.
 */
#ifndef PASSCODE_PROXIMAL_H
#define PASSCODE_PROXIMAL_H

#include "local.h"

typedef struct {
    const Solve *solve;
    const ProximalTuning *tuning;
    int64_t count;        /* of the weights that have a term: all, the bias alone, or none */
    int64_t n_penalised;  /* of those, all but a free intercept */
    double *w;            /* the first of them, within the iterate's w */
    double *centres;      /* c */
    double *mean_squares; /* of each one's feature */
    double level;         /* a larger one of those is levelled; it may be NaN */
    float *shares;
    bool varies; /* from feature to feature */
    double *q;
    Metric metric;
} Proximal;

INLINE ProximalTuning with_kappa_times(ProximalTuning tuning, double factor) {
    return tuning.slope *= factor, tuning.ceiling *= factor, tuning;
}

Proximal no_proximal(const Solve *s, const ProximalTuning *tuning);

/* Gives a term to all weights, to the bias alone, or to none, whichever pays. w must be w-bar. */
void start_proximal(Proximal *proximal, Arena *arena);

/* Gives a free intercept the term that it needs, unless it has one. alpha must be balanced. */
void hold_free_intercept(Proximal *proximal, Arena *arena);

INLINE bool is_proximal(const Proximal *proximal) { return proximal->count > 0; }
INLINE bool covers_all(const Proximal *proximal) {
    return proximal->count == proximal->solve->problem->n_weights;
}

/* w-bar less the penalty's gradient. */
INLINE double lag_at(const Proximal *t, int64_t k) {
    return (1 / (double)t->shares[k] - (k < t->n_penalised)) * (t->w[k] - t->centres[k]);
}

/* Moves the centre of all the weights to a guess, unless that is too long to be near the optimum.
 * Where the term pays, a slightly wrong alpha implies weights that predict far worse than a
 * slightly wrong w does. */
void centre_on(Proximal *proximal, const double *guess);

/* Moves the centre this share of the way to the weights. It comes before each sweep. */
void recentre(Proximal *proximal, double pace);

/* Makes kappa smaller. */
void relax_proximal(Proximal *proximal);

typedef struct {
    double excess;     /* about what it adds to the gap, once alpha is repaired */
    double unrepaired; /* and until then: |w - w-bar|^2 / 2 */
    double motion;     /* how far the weights have moved a typical margin since recentring */
} Lag;
Lag measure_lag(const Proximal *proximal);

#endif
