/* One pass over the rows that are not shrunk, under each scheme for sharing the weights. */
#ifndef PASSCODE_EPOCH_H
#define PASSCODE_EPOCH_H

#include "order.h"

Plan plan_for(passcode_method method, int n_workers, bool safeguard);

/* Switches to a plan, starting from the weights in w, and deals out all rows. */
bool adopt_plan(Solver *s, Plan plan);

void run_sweep(Solver *s);

/* The weights that the solve would return now. */
Weights current_answer(Solver *s);

/* Copies weights into w, and from w to wherever the plan keeps them. */
void collect_weights(Solver *s, Weights from);
void publish_weights(Solver *s);

/* Sets w to the weights that alpha implies. */
void imply_weights(Solver *s);

#endif
