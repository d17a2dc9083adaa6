#include "example.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double uniform(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (double)(*state >> 11) * 0x1p-53;
}

static void *zeros(int64_t count, size_t size) {
    void *memory = calloc((size_t)count, size);
    CHECK(memory);
    return memory;
}

static void *indices(int64_t count, passcode_index_type type) {
    return zeros(count, type == PASSCODE_INT64 ? 8 : 4);
}

static void set_index(const void *array, passcode_index_type type, int64_t k, int64_t index) {
    if (type == PASSCODE_INT64)
        ((int64_t *)array)[k] = index;
    else
        ((int32_t *)array)[k] = (int32_t)index;
}

static int64_t index_at(const void *array, passcode_index_type type, int64_t k) {
    return type == PASSCODE_INT64 ? ((const int64_t *)array)[k] : ((const int32_t *)array)[k];
}

static void set_entry(const passcode_matrix *X, int64_t k, int64_t column, double value) {
    if (X->columns) set_index(X->columns, X->column_type, k, column);
    if (X->value_type == PASSCODE_FLOAT32)
        ((float *)X->values)[k] = (float)value;
    else
        ((double *)X->values)[k] = value;
}

static passcode_matrix empty_matrix(Shape shape, int storage) {
    bool dense = storage & 8;
    passcode_matrix X = {.n_rows = shape.n_rows,
                         .n_features = shape.n_features,
                         .n_values = shape.n_rows * (dense ? shape.n_features : shape.per_row),
                         .value_type = storage & 1,
                         .column_type = storage >> 1 & 1,
                         .offset_type = storage >> 2 & 1};
    X.values = zeros(X.n_values, X.value_type == PASSCODE_FLOAT32 ? 4 : 8);
    if (dense) return X;
    X.columns = indices(X.n_values, X.column_type);
    X.offsets = indices(X.n_rows + 1, X.offset_type);
    for (int64_t i = 0; i <= X.n_rows; i++)
        set_index(X.offsets, X.offset_type, i, i * shape.per_row);
    return X;
}

static bool is_added(Addition added, double C) {
    return added.loss || added.l1_ratio || added.positive || isinf(C);
}

/* Rows have about unit length, but for some of zeros. Some others have no weight. */
Example make_example(Shape shape, passcode_loss loss, int storage) {
    passcode_matrix X = empty_matrix(shape, storage);
    double *y = zeros(X.n_rows, sizeof *y), *weights = zeros(X.n_rows, sizeof *weights);
    const int K = shape.added.n_classes;
    uint64_t state = 1;
    for (int64_t i = 0; i < X.n_rows; i++) {
        y[i] = uniform(&state) - 0.5;
        for (int k = 0; k < shape.per_row; k++) {
            int band = shape.n_features / shape.per_row;
            int64_t column = (shape.untidy ? (shape.per_row - k) / 2 : k) * band;
            column += (int64_t)(band * uniform(&state));
            double value = (i % 50 != 7) * (2 * uniform(&state) - 1) * sqrt(3.0 / shape.per_row);
            y[i] += value * (double)(column % 3 - 1);
            if (shape.raw && k == 0) column = 0, value = 200 + 50 * value;
            set_entry(&X, X.offsets ? i * shape.per_row + k : i * X.n_features + column, column,
                      value);
        }
        if (K)
            y[i] = floor(fmin(fmax((y[i] + 1) * K / 2, 0), K - 1));
        else if (loss <= PASSCODE_LOGISTIC)
            y[i] = y[i] > 0 ? 1 : -1;
        weights[i] = (double)(i % 5) / 2;
    }
    bool has_bias = ((storage + (int)loss) % 2 && !shape.unbiased) || shape.added.nu;
    bool frees_bias =
        has_bias && is_added(shape.added, shape.C) && (storage % 4 < 2 || shape.added.nu);
    return (Example){.problem = {.X = X,
                                 .y = y,
                                 .sample_weight = (storage + loss) % 3 ? weights : NULL,
                                 .loss = loss,
                                 .C = shape.C,
                                 .epsilon = loss >= PASSCODE_EPSILON_INSENSITIVE ? 0.1 : 0,
                                 .has_bias = has_bias,
                                 .bias = frees_bias ? 1 : 0.25 * has_bias},
                     .frees_bias = frees_bias,
                     .added = shape.added,
                     .weights = weights,
                     .w = zeros((X.n_features + has_bias) * (K ? K : 1), sizeof(double)),
                     .alpha = zeros(X.n_rows * (K ? K : 1), sizeof(double))};
}

void give_intercept(Example *example) {
    example->problem.bias = example->problem.has_bias = example->frees_bias = true;
    free(example->w);
    example->w = zeros(example->problem.X.n_features + 1, sizeof(double));
}

void free_example(Example *example) {
    const passcode_matrix *X = &example->problem.X;
    free((void *)X->values), free((void *)X->columns), free((void *)X->offsets);
    free((void *)example->problem.y), free(example->weights);
    free(example->w), free(example->alpha);
}

/* Returns row i's product with w, and adds `scale` times the row to `sum`. */
static double visit_row(const passcode_problem *p, int64_t i, const double *w, double scale,
                        double *sum) {
    const passcode_matrix *X = &p->X;
    int64_t length = X->n_values / X->n_rows;
    double product = 0;
    for (int64_t k = i * length; k < (i + 1) * length; k++) {
        int64_t j = X->columns ? index_at(X->columns, X->column_type, k) : k % length;
        double value = X->value_type == PASSCODE_FLOAT32 ? ((const float *)X->values)[k]
                                                         : ((const double *)X->values)[k];
        product += value * w[j];
        sum[j] += scale * value;
    }
    if (!p->has_bias) return product;
    sum[X->n_features] += scale * p->bias;
    return product + p->bias * w[X->n_features];
}

static bool is_squared(passcode_loss loss) {
    return loss == PASSCODE_SQUARED_HINGE || loss == PASSCODE_SQUARED_ERROR ||
           loss == PASSCODE_SQUARED_EPSILON_INSENSITIVE;
}

static double loss_of(const passcode_problem *p, double score, double y) {
    if (p->loss == PASSCODE_LOGISTIC) return log1p(exp(-y * score));
    double miss =
        fmax(p->loss < PASSCODE_LOGISTIC ? 1 - y * score : fabs(y - score) - p->epsilon, 0);
    return is_squared(p->loss) ? miss * miss : miss;
}

static double x_log_x(double x) { return x > 0 ? x * log(x) : 0; }

/* For a cost of 1. Checks that alpha is feasible. */
static double conjugate_of(const passcode_problem *p, double alpha, double y) {
    bool classifies = p->loss <= PASSCODE_LOGISTIC;
    CHECK((alpha >= 0 || !classifies) && (fabs(alpha) <= 1 || is_squared(p->loss)));
    if (p->loss == PASSCODE_LOGISTIC) return x_log_x(alpha) + x_log_x(1 - alpha);
    double linear = p->epsilon * fabs(alpha) - (classifies ? 1 : y) * alpha;
    return linear + (is_squared(p->loss) ? alpha * alpha / 4 : 0);
}

static double added_loss_of(const Example *example, const double *scores, double y) {
    const Addition added = example->added;
    if (added.nu) return fmax(-*scores, 0) + added.nu * example->w[example->problem.X.n_features];
    if (!added.n_classes) return loss_of(&example->problem, *scores, y);
    double sum = 0, worst = 0;
    for (int k = 0; k < added.n_classes; k++) {
        sum += exp(scores[k] - scores[(int)y]);
        worst = fmax(worst, (k != y) + scores[k] - scores[(int)y]);
    }
    return strcmp(added.loss, "softmax") == 0 ? log(sum) : worst;
}

static void check_primal(const Example *example) {
    const passcode_problem *p = &example->problem;
    const Addition added = example->added;
    const int64_t K = added.n_classes ? added.n_classes : 1, width = p->X.n_features + p->has_bias;
    double *w = zeros(K * width, sizeof *w), *unused = zeros(width, sizeof *unused), primal = 0;
    double *scores = zeros(K, sizeof *scores);
    for (int64_t j = 0; j < K * width; j++) {
        double weight = w[j % K * width + j / K] = example->w[j];
        if (j / K >= width - example->frees_bias || isinf(p->C)) continue;
        CHECK(!added.positive || weight >= 0);
        primal += added.l1_ratio * fabs(weight) + (1 - added.l1_ratio) * weight * weight / 2;
    }
    for (int64_t i = 0; i < p->X.n_rows; i++) {
        for (int64_t k = 0; k < K; k++) scores[k] = visit_row(p, i, w + k * width, 0, unused);
        primal += (isinf(p->C) ? 1 : p->C) * (p->sample_weight ? p->sample_weight[i] : 1) *
                  added_loss_of(example, scores, p->y[i]);
    }
    free(w), free(unused), free(scores);
    CHECK(fabs(example->answer.progress.primal - primal) <= 1e-7 * (1 + fabs(primal)));
}

void check_certificate(const Example *example) {
    const passcode_problem *p = &example->problem;
    if (is_added(example->added, p->C)) {
        check_primal(example);
        return;
    }
    const double *w = example->w, *alpha = example->alpha;
    int64_t width = p->X.n_features + p->has_bias;
    double *w_bar = zeros(width, sizeof *w_bar), primal = 0, dual = 0, drift = 0;
    for (int64_t i = 0; i < p->X.n_rows; i++) {
        double C = p->C * (p->sample_weight ? p->sample_weight[i] : 1), y = p->y[i];
        double scale = p->loss <= PASSCODE_LOGISTIC ? y * alpha[i] : alpha[i];
        CHECK(C > 0 || alpha[i] == 0);
        if (C == 0) continue;
        primal += C * loss_of(p, visit_row(p, i, w, scale, w_bar), y);
        dual -= C * conjugate_of(p, alpha[i] / C, y);
    }
    CHECK(!example->frees_bias || fabs(w_bar[width - 1]) <= 1e-9 * p->C * (double)p->X.n_rows);
    for (int64_t j = 0; j < width - example->frees_bias; j++) {
        primal += w[j] * w[j] / 2;
        dual -= w_bar[j] * w_bar[j] / 2;
        drift += (w[j] - w_bar[j]) * (w[j] - w_bar[j]);
    }
    free(w_bar);
    passcode_progress claimed = example->answer.progress;
    double rounding = 1e-7 * (primal + fabs(dual));
    CHECK(fabs(claimed.primal - primal) <= rounding && fabs(claimed.dual - dual) <= rounding);
    CHECK(fabs(claimed.gap * primal - (primal - dual)) <= rounding);
    CHECK(fabs(example->answer.drift * example->answer.drift - drift) <= rounding);
}
