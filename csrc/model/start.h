/* The passes that begin a solve. They trust nothing but the data. */
#ifndef PASSCODE_START_H
#define PASSCODE_START_H

#include "certificate.h"
#include "data.h"
#include "tuning.h"

/* Of a scalar loss or of K classes, or NULL. */
const Loss *any_loss_named(const char *name);

/* Checks the targets and costs of a task whose other arguments are valid. A sibling, if there is
 * one, is over the same data and lends its rows' norms. */
bool pose_problem(Problem *problem, const passcode_task *task, const Data *data,
                  const Problem *sibling, Workers *workers, Arena *arena,
                  const ModelTuning *tuning);

/* The same rows and loss, with C = 1 and no penalty. */
Problem without_penalty(const Solve *s);

/* Sets alpha to 0 but for zero rows, which get their optimum. */
void clear_alpha(const Solve *s);

/* Sets w to 0, but for a free intercept. */
void clear_weights(const Solve *s);

/* Balances alpha, and sets w to w-bar, with the free intercepts of `w0` if there is one. With a
 * penalty that is not plain, alpha does not determine w, so all of `w0` is taken. */
void start_from_alpha(const Solve *s, const double *w0);

/* The same, with its certificate. */
Certificate start_warm(const Solve *s, const double *w0);

/* Clears both, as far as alpha can be. */
Certificate start_cold(const Solve *s);

/* Checks the caller's alpha, and gives zero rows their optimum. w is left as it was. */
bool accept_alpha(const Solve *s);

/* The sum of each weight's feature's squares, each times its row's cost, as a sample of this stride
 * shows it. It is in the leader's scratch. */
const double *column_squares(const Solve *s, int64_t stride);

#endif
