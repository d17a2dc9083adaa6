/* The gap counts w-bar's distance from w unscaled. Along a raw column that needs nearly every digit
 * of alpha, long after w is as good as the optimum. A tiny change in alpha closes it. */
#ifndef PASSCODE_REPAIR_H
#define PASSCODE_REPAIR_H

#include "linalg/heavy.h"
#include "monitor.h"
#include "tuning.h"

/* Moves the iterate's alpha, of a scalar loss, until w-bar meets w in the heavy columns. `size` is
 * the objective's. It overwrites their factor, and may fail the solve. */
void repair_alpha(const Solve *s, const Heavy *heavy, double size, const RepairTuning *tuning);

#endif
