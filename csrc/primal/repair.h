/* The gap counts w-bar's distance from w unscaled. Along a raw column that needs nearly every digit
 * of alpha, long after w is as good as the optimum. A tiny change in alpha closes it. */
#ifndef PASSCODE_REPAIR_H
#define PASSCODE_REPAIR_H

#include "linalg/heavy.h"
#include "methods.h"

/* The columns worth a factor. It may fail the solve. */
Heavy *heaviest_columns(const Solve *s, Arena *arena, const HeavyTuning *tuning);

/* Moves the alpha of a scalar loss until w-bar meets w in those columns, and certifies the result.
 * `size` is the objective's. It overwrites their factor. */
Certificate certify_repaired(const Solve *s, const Heavy *heavy, double size,
                             const HeavyTuning *tuning);

#endif
