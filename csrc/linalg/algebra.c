#include "algebra.h"

#include "vector.h"

typedef struct {
    double *result, a, b;
    const double *x, *y;
} Operands;

static void dot_task(const void *context, const Worker *worker, Range slice) {
    const Operands *o = context;
    *(double *)worker->sums =
        best_vector_code()->dot(o->x + slice.begin, o->y + slice.begin, length_of(slice));
}

double dot_of_first(Workers *workers, const double *x, const double *y, int64_t length) {
    double product;
    over_slices(workers, length, dot_task, &(Operands){.x = x, .y = y});
    take_sums(workers, &product);
    return product;
}

double dot(Workers *workers, const double *x, const double *y) {
    return dot_of_first(workers, x, y, extent_of(workers).n_weights);
}

static void combine_task(const void *context, const Worker *worker, Range slice) {
    (void)worker;
    Operands o = *(const Operands *)context;
    for (int64_t j = slice.begin; j < slice.end; j++) o.result[j] = o.a * o.x[j] + o.b * o.y[j];
}

void combine(Workers *workers, double *result, double a, const double *x, double b,
             const double *y) {
    over_weights(workers, combine_task, &(Operands){result, a, b, x, y});
}

static void set_task(const void *context, const Worker *worker, Range slice) {
    (void)worker;
    const Operands *o = context;
    if (o->x)
        copy(o->result + slice.begin, o->x + slice.begin, length_of(slice));
    else
        clear(o->result + slice.begin, length_of(slice));
}

void set_vector(Workers *workers, double *to, const double *from, int64_t length) {
    if (to != from) over_slices(workers, length, set_task, &(Operands){.result = to, .x = from});
}

void set_weights(Workers *workers, double *to, const double *from) {
    set_vector(workers, to, from, extent_of(workers).n_weights);
}

static void clear_task(const void *length, const Worker *worker) {
    clear(worker->scratch, *(const int64_t *)length);
}

static void gather_task(const void *context, const Worker *worker, Range slice) {
    const Operands *o = context;
    const Workers *workers = worker->workers;
    for (int t = 1; t < count_workers(workers); t++)
        best_vector_code()->add(1, worker_at(workers, t)->scratch + slice.begin,
                                o->result + slice.begin, length_of(slice));
}

void add_others_scratch(Workers *workers, double *sum, int64_t length) {
    over_slices(workers, length, gather_task, &(Operands){.result = sum});
}

double *sum_short_vectors(Workers *workers, int64_t length, int64_t stride, RangeTask *task,
                          const void *context) {
    on_workers(workers, clear_task, &length);
    over_sample(workers, stride, task, context);
    add_others_scratch(workers, leader_of(workers)->scratch, length);
    return leader_of(workers)->scratch;
}

double *sum_vectors(Workers *workers, int64_t stride, RangeTask *task, const void *context) {
    return sum_short_vectors(workers, extent_of(workers).n_weights, stride, task, context);
}
