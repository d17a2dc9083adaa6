/* The direction for many features: a few steps of conjugate gradients. */
#ifndef PASSCODE_TRUNCATED_H
#define PASSCODE_TRUNCATED_H

#include "linalg/cg.h"
#include "passes.h"

/* The unknown of `cg` is the method's direction. */
void truncated_newton_direction(const Newton *newton, Cg *cg, double last_epoch);

/* It may fail the solve. */
Cg start_truncated_newton(const Newton *newton, Arena *arena);

#endif
