#include "inputs.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_size(double x) { return isfinite(x) && x >= 0; }

static const char *fault_in_settings(const passcode_settings *settings) {
    if ((unsigned)settings->method > PASSCODE_ASYSCD) return "method is not one of passcode_method";
    if (settings->n_threads < 0 || settings->n_threads > PASSCODE_MAX_THREADS)
        return "n_threads must be between 0 and PASSCODE_MAX_THREADS";
    if (!is_size(settings->tol)) return "tol must be finite and at least 0";
    if (!(settings->max_epochs >= 0)) return "max_epochs must be at least 0";
    if (!(settings->max_seconds >= 0)) return "max_seconds must be at least 0";
    return NULL;
}

static const char *fault_in_problem(const passcode_problem *p) {
    const passcode_matrix *X = &p->X;
    bool has_tube = p->loss >= PASSCODE_EPSILON_INSENSITIVE;
    if ((unsigned)p->loss > PASSCODE_SQUARED_EPSILON_INSENSITIVE)
        return "loss is not one of passcode_loss";
    if (!is_size(p->C) || p->C == 0) return "C must be finite and above 0";
    if (!is_size(p->epsilon)) return "epsilon must be finite and at least 0";
    if (p->epsilon > 0 && !has_tube) return "epsilon must be 0 for a loss without a tube";
    if (!is_size(p->bias)) return "bias must be finite and at least 0";
    if (p->bias > 0 && !p->has_bias) return "bias must be 0 unless has_bias is set";
    if (X->n_rows < 1 || X->n_rows > PASSCODE_MAX_ROWS) return "X must have 1 to 4294967295 rows";
    if (X->n_features < 0 || X->n_features > INT64_MAX / 16 / (X->offsets ? 1 : X->n_rows))
        return "n_features is negative or too large";
    if ((unsigned)X->value_type > 1 || (unsigned)X->column_type > 1 || (unsigned)X->offset_type > 1)
        return "X has an unknown value or index type";
    if (!p->y || !X->values || !X->offsets != !X->columns)
        return "y and values must be given, and offsets and columns together or not at all";
    return NULL;
}

bool accept_arguments(Solver *s, const passcode_problem *problem,
                      const passcode_settings *settings) {
    if (!problem || !settings || !s->w || !s->alpha)
        return fail(s, PASSCODE_BAD_SETTINGS, "problem, settings, w and alpha must not be NULL");
    if (settings->size != sizeof *settings)
        return fail(s, PASSCODE_BAD_SETTINGS, "settings must start as PASSCODE_DEFAULT_SETTINGS");
    const char *fault = fault_in_settings(settings);
    if (fault) return fail(s, PASSCODE_BAD_SETTINGS, "%s", fault);
    if ((fault = fault_in_problem(problem))) return fail(s, PASSCODE_BAD_DATA, "%s", fault);

    const passcode_matrix *X = &problem->X;
    Storage storage = X->value_type == PASSCODE_FLOAT32 ? FLOAT_VALUES : 0;
    if (X->offsets) storage |= SPARSE | (X->column_type == PASSCODE_INT64 ? LONG_COLUMNS : 0);
    s->X = (Rows){.values = X->values,
                  .columns = X->columns,
                  .offsets = X->offsets,
                  .long_offsets = X->offset_type == PASSCODE_INT64,
                  .storage = storage,
                  .n_features = X->n_features,
                  .bias = problem->bias,
                  .vector = best_vector_code()};
    s->n = X->n_rows;
    s->width = X->n_features + problem->has_bias;
    s->n_values = at_least(
        (double)row_offset(storage, &s->X, s->n) - (double)row_offset(storage, &s->X, 0), 1);
    s->y = problem->y;
    s->sample_weight = problem->sample_weight;
    s->C = problem->C;
    s->loss = loss_named(problem->loss, problem->epsilon);
    s->settings = *settings;
    return true;
}

INLINE int64_t first_bad_entry(Storage storage, const Rows *X, Row row) {
    for (int64_t k = 0; k < row.length; k++)
        if ((uint64_t)column_at(storage, row, k) >= (uint64_t)X->n_features ||
            !isfinite(value_at(storage, row, k)))
            return k;
    return -1;
}

INLINE bool has_valid_offsets(Storage storage, const Rows *X, int64_t i, int64_t n_stored) {
    int64_t start = row_offset(storage, X, i), end = row_offset(storage, X, i + 1);
    return !(storage & SPARSE) || ((0 <= start) & (start <= end) & (end <= n_stored));
}

/* Whether every row has valid offsets, and columns that ascend within range. They do if the
 * block's columns, read as one list, descend only from one row to the next. */
INLINE bool is_tidy(Storage storage, const Rows *X, Range rows, int64_t n_stored) {
    if (!(storage & SPARSE)) return true;
    bool valid = true;
    for (int64_t i = rows.begin; i < rows.end; i++)
        valid &= has_valid_offsets(storage, X, i, n_stored);
    if (!valid) return false;
    Row all = row_at(storage, X, rows.begin);
    all.length = row_offset(storage, X, rows.end) - row_offset(storage, X, rows.begin);
    int64_t descents = 0, last = -1;
    if (storage & LONG_COLUMNS)
        for (int64_t k = 1; k < all.length; k++)
            descents += column_at(storage, all, k) <= column_at(storage, all, k - 1);
    else
        descents = X->vector->count_descents((const int32_t *)all.columns, all.length);
    for (int64_t i = rows.begin; i < rows.end; i++) {
        Row row = row_at(storage, X, i);
        if (row.length == 0) continue;
        int64_t first = column_at(storage, row, 0);
        descents -= first <= last;
        last = column_at(storage, row, row.length - 1);
        valid &= (first >= 0) & (last < X->n_features);
    }
    return valid && descents == 0;
}

INLINE double squared_norm(Storage storage, const Rows *X, Row row) {
    if (!(storage & FLOAT_VALUES) && row.length >= 32)
        return X->vector->dot((const double *)row.values, (const double *)row.values, row.length);
    double even = 0, odd = 0;
    int64_t k = 0;
    for (; k + 2 <= row.length; k += 2) {
        even += value_at(storage, row, k) * value_at(storage, row, k);
        odd += value_at(storage, row, k + 1) * value_at(storage, row, k + 1);
    }
    return even + odd +
           (k < row.length ? value_at(storage, row, k) * value_at(storage, row, k) : 0);
}

INLINE const char *fault_beside_row(const Solver *s, int64_t i) {
    double C = cost_of(s, i);
    if (!isfinite(s->y[i])) return "y is not finite";
    if (s->loss.classifies && fabs(s->y[i]) != 1) return "y is neither +1 nor -1";
    if (!(C >= 0 && C < INFINITY)) return "C times sample_weight is negative or not finite";
    if (s->settings.warm_start &&
        !(isfinite(s->alpha[i]) && loss_lower(s->loss, C) <= s->alpha[i] &&
          s->alpha[i] <= loss_upper(s->loss, C)))
        return "alpha is outside the loss's dual domain";
    return NULL;
}

enum { LOSS, CONJUGATE, MOVABLE, DIFFICULTY, COST };

INLINE void accept_block(Storage storage, Solver *s, Worker *worker, Range rows, int64_t n_stored) {
    Block block;
    block.count = 0;
    int64_t movable = 0;
    bool tidy = is_tidy(storage, &s->X, rows, n_stored);
    worker->saw_disorder |= !tidy;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double q = NAN;
        if ((tidy || has_valid_offsets(storage, &s->X, i, n_stored)) && !fault_beside_row(s, i)) {
            Row row = row_at(storage, &s->X, i);
            if (tidy)
                q = squared_norm(storage, &s->X, row);
            else if (first_bad_entry(storage, &s->X, row) < 0)
                q = norm_with_repeats(storage, row, NULL, worker->scratch);
            q += s->X.bias * s->X.bias;
            if (row.length > worker->widest) worker->widest = row.length;
        }
        if (!isfinite(q)) {
            worker->bad_row = smaller(worker->bad_row, i);
            return;
        }
        s->q[i] = q;
        if (q == 0)
            s->alpha[i] = loss_response(s->loss, 0, target_of(s, i), cost_of(s, i));
        else if (!s->settings.warm_start)
            s->alpha[i] = 0;
        movable += is_movable(s, i);
        worker->sums[DIFFICULTY] += q * cost_of(s, i);
        worker->sums[COST] += cost_of(s, i);
        append_row(s, &block, i, 0);
    }
    worker->sums[LOSS] += s->X.vector->total_loss(s->loss, &block);
    worker->sums[CONJUGATE] += s->X.vector->total_conjugate(s->loss, &block);
    worker->sums[MOVABLE] += (double)movable;
}

static void accept_task(Solver *s, Worker *worker, Range rows, void *n_stored) {
    WITH_STORAGE(s->X.storage, accept_block, s, worker, rows, *(int64_t *)n_stored);
}

static bool explain(Solver *s, int64_t i, int64_t n_stored) {
    const Rows *X = &s->X;
    const char *fault = fault_beside_row(s, i);
    if (fault) return fail(s, PASSCODE_BAD_DATA, "in row %" PRId64 ", %s", i, fault);
    if (!has_valid_offsets(X->storage, X, i, n_stored))
        return fail(s, PASSCODE_BAD_DATA,
                    "row %" PRId64 " of X has offsets out of order or out of range", i);
    Row row = row_at(X->storage, X, i);
    int64_t k = first_bad_entry(X->storage, X, row);
    if (k < 0)
        return fail(s, PASSCODE_BAD_DATA,
                    "row %" PRId64 " of X has a squared norm that overflows: scale it down", i);
    return fail(s, PASSCODE_BAD_DATA,
                "row %" PRId64 " of X has the value %g in column %" PRId64
                ": values must be finite, in columns 0 to %" PRId64,
                i, value_at(X->storage, row, k), column_at(X->storage, row, k), X->n_features - 1);
}

bool accept_rows(Solver *s, int64_t n_stored, double *loss, double *conjugate) {
    int64_t bad_row = s->n;
    for (int t = 0; t < s->n_workers; t++) s->workers[t].bad_row = s->n;
    over_rows(s, accept_task, &n_stored);
    s->X.ascending = true;
    for (int t = 0; t < s->n_workers; t++) {
        s->X.ascending &= !s->workers[t].saw_disorder;
        bad_row = smaller(bad_row, s->workers[t].bad_row);
        if (s->workers[t].widest > s->widest_row) s->widest_row = s->workers[t].widest;
    }
    if (bad_row < s->n) return explain(s, bad_row, n_stored);
    *loss = take_sum(s, LOSS);
    *conjugate = take_sum(s, CONJUGATE);
    s->n_movable = take_sum(s, MOVABLE);
    s->difficulty = take_sum(s, DIFFICULTY) / at_least(s->n_movable, 1);
    s->total_cost = take_sum(s, COST);
    s->typical_miss = *loss / s->total_cost;
    if (!isfinite(*loss))
        return fail(s, PASSCODE_BAD_DATA, "the loss at w = 0 overflows: scale down y or C");
    return !s->error;
}
