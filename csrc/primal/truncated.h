/* The direction for many features: a few steps of conjugate gradients. */
#ifndef PASSCODE_TRUNCATED_H
#define PASSCODE_TRUNCATED_H

#include "linalg/cg.h"
#include "passes.h"

/* The unknown of `cg` is the method's direction. */
void truncated_newton_direction(const Newton *newton, Cg *cg, double last_epoch);

/* About what a repair of alpha would leave of the drift, by the last direction's factor; or
 * infinity if there is none that would do. It overwrites the leader's scratch. */
double repaired_drift(const Newton *newton, const Cg *cg);

/* Either may fail the solve. */
Heavy *heaviest_columns(const Solve *s, Arena *arena, const HeavyTuning *tuning);
Cg start_truncated_newton(const Newton *newton, Arena *arena);

#endif
