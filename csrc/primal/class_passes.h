/* The tasks behind passes.h, for a loss of K classes. */
#ifndef PASSCODE_CLASS_PASSES_H
#define PASSCODE_CLASS_PASSES_H

#include "passes.h"

/* For Newton.work. */
int64_t class_work_length(const Problem *p);

/* Given the rows' margins: sets their alpha, adds their part of w-bar to the worker's scratch, and
 * their part of the sums. For softmax only the losses are summed. */
void evaluate_classes(const Newton *newton, const Worker *worker, Range rows, Evaluation *sums);

void add_class_derivatives(const Newton *newton, const Worker *worker, Range rows, double t);

/* To the worker's scratch. */
void add_class_hessian(const Newton *newton, const Worker *worker, Range rows,
                       const double *vector);

/* The diagonal is averaged over the classes. The second gives each class a copy of it. */
void select_mean_curvatures(const Newton *newton, const Worker *worker, Range rows,
                            Selection *curved);
void spread_diagonal(const Problem *p, double *diagonal);

#endif
