/* The passes that a group's columns share. */
#ifndef PASSCODE_GROUP_H
#define PASSCODE_GROUP_H

#include "methods.h"

/* A free intercept's feature differs from column to column, by a power of two. This takes its
 * weight to the units of the group's. */
INLINE double intercept_unit(const Group *g, int k) {
    return g->problem->has_free_intercept
               ? g->columns[k].solve->problem->X.bias / g->problem->X.bias
               : 1;
}

/* Gets column k's products with a block of rows. */
typedef void ColumnTask(const Group *g, int k, const Worker *worker, Range rows, double *products);
void multiply_group(const Group *g, const double *const weights[], ColumnTask *task);

/* Sets each column's w-bar to X' times what the task leaves in place of the products. */
void sum_group(const Group *g, ColumnTask *task);

/* As `certify`, for each column's iterate. */
void certify_group(Group *g);

/* The same in two passes, between which alpha may change, and w may not. */
void find_products(const Group *g);
void certify_products(Group *g);

#endif
