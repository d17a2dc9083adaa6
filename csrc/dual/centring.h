/* K free intercepts for block descent. They let it work as if on rows less their mean, which are
 * far less alike, without forming those. Each intercept is held near where the last sweep left it:
 * the augmented Lagrangian method.
 *
 * Within a sweep, w lacks the mean row times minus the changes in alpha so far. */
#ifndef PASSCODE_CENTRING_H
#define PASSCODE_CENTRING_H

#include "model/solve.h"
#include "tuning.h"

typedef struct {
    const Solve *solve;
    double *mean, squared_mean;
    double *products;          /* of each row with the mean */
    double *ease, most_ease;   /* per class: the inverse of the weight of that hold */
    double *changes, *balance; /* the sums of the rows' duals: since the sweep began, and before */
} Centring;

/* alpha must be balanced. It may fail the solve. */
Centring start_centring(const Solve *s, Arena *arena, const BlockTuning *tuning);

/* What a step on row i takes for its squared norm. */
double centred_norm(const Centring *c, int64_t i);

/* Adds to row i's margins what w lacks. */
void complete_margins(const Centring *c, int64_t i, double *z);

/* Follows each step, before the next margins are completed. */
void note_change(const Centring *c, int64_t i, const double *change);

/* Adds a share of what w lacks to these weights. */
void add_missing_part(const Centring *c, double share, double *w);

/* Begins and ends a sweep. The pace is as for `recentre`. */
void move_intercepts(const Centring *c, double pace);
void complete_weights(const Centring *c);

#endif
