/* What the Newton method's parts would cost, in passes over all rows, and so which it uses. */
#ifndef PASSCODE_COSTS_H
#define PASSCODE_COSTS_H

#include "linalg/disjoint.h"
#include "methods.h"

/* For K classes: whether it factors the whole Hessian, or else each class's block. */
bool factors_whole(const Solve *s, const PrimalTuning *tuning);

INLINE int64_t weights_per_output(const Problem *p) { return p->n_weights / p->n_outputs; }

/* If each class has this many rows. In the whole Hessian they are spread over its pairs. */
INLINE double rows_per_block(const Problem *p, bool is_whole, double rows) {
    return is_whole ? 2 * rows / (double)p->n_outputs + (double)weights_per_output(p) : rows;
}

/* The workers that there is memory to give a matrix of their own, if any. */
int count_builders(const Solve *s, const PrimalTuning *tuning);

/* Of forming and factoring the Hessian of this many rows. */
double factor_cost(const Solve *s, double rows, const PrimalTuning *tuning);

/* Of factoring the Hessian of all rows, or else XX', which is formed only once. */
double normal_cost(const Solve *s, bool by_rows, const PrimalTuning *tuning);

/* Of factoring the Hessian of all rows without these columns. */
double reduced_cost(const Solve *s, const Disjoint *columns, const PrimalTuning *tuning);

/* The length from which a row's outer product is cheaper in tiles than entry by entry. */
double least_tiled_length(const Problem *problem, const PrimalTuning *tuning);

/* The rows in the first factor's sample. */
double first_factor_rows(const Solve *s, const PrimalTuning *tuning);

INLINE bool may_have_rare_features(const Problem *p) {
    return p->X.storage & SPARSE && p->X.n_values < (double)p->n_rows * (double)p->X.n_features;
}

#endif
