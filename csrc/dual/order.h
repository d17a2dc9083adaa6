/* Which rows each worker visits, and in what order. */
#ifndef PASSCODE_ORDER_H
#define PASSCODE_ORDER_H

#include "solver.h"

/* The most rows that a worker can be dealt. */
int64_t largest_deal(const Solver *s);

/* Gives each worker its rows again: all, or all but the resting ones. */
void deal_rows(Solver *s, bool with_resting);

void shuffle_rows(Solver *s);

/* What a sweep over the workers' rows counts as, in epochs. */
double next_sweep_epochs(const Solver *s);

#endif
