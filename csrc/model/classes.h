/* The losses of K classes: softmax, which is smooth, and Crammer-Singer. A row's duals are
 * C (e_y - p), with p on the simplex. Each array here has K values for each row. */
#ifndef PASSCODE_CLASSES_H
#define PASSCODE_CLASSES_H

#include "bounds.h"
#include "linalg/panels.h"

/* NULL if it is not one of them. It has a further rounding for each class. */
const Loss *class_loss_named(const char *name);

INLINE int64_t label_of(const Problem *p, int64_t i) { return (int64_t)p->y[i]; }

/* Steps through a block of rows, PANEL_BLOCK at a time, starting from an empty range. */
INLINE bool next_panel(Range rows, Range *panel) {
    int64_t begin = larger(panel->end, rows.begin);
    *panel = (Range){begin, smaller(begin + PANEL_BLOCK, rows.end)};
    return panel->begin < rows.end;
}

/* The total loss of at most PANEL_BLOCK rows. For softmax it sets the responses, which may take the
 * place of z. */
double class_losses(const Problem *p, Range rows, const double *z, double *responses);

/* As add_row_sums, for duals that are tidy. It overwrites z. */
void add_class_sums(const Problem *p, Range rows, double *z, const double *alpha, double scale,
                    RowSums *sums);

/* Sets `tidy`, which may be alpha, to row i's duals times a factor of at most 1. Whatever they
 * were, the label's is then in [0, C], and the others are at most 0 and cancel it to rounding. */
void tidy_duals(const Problem *p, int64_t i, const double *alpha, double factor, double *tidy);

/* As loss_slack, for row i. */
double class_slack(const Problem *p, int64_t i, const double *alpha, const double *z);

/* Sets h, where diag(h) - h h' / sum(h) is the loss's Hessian, as in loss_curvature. Returns that
 * sum, or 0 if the Hessian is 0. */
double class_curvatures(const Problem *p, int64_t i, const double *alpha, double smoothing,
                        double *h);

/* Row i's tidy duals after a step, as loss_step; for softmax, to a few digits of the move. The row
 * must have a cost. `work` has room for STEP_VECTORS rows. */
enum { STEP_VECTORS = 3 };
void step_classes(const Problem *p, int64_t i, const double *alpha, const double *z, double q,
                  double *next, double *work);

#endif
