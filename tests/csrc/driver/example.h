/* A generated problem with room for its answer, and a judge that shares no code with the engine. */
#ifndef DRIVER_EXAMPLE_H
#define DRIVER_EXAMPLE_H

#include "passcode.h"

/* Says where, and what was being run, and exits. */
#define CHECK(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
_Noreturn void give_up(const char *file, int line, const char *condition);

enum { N_LOSSES = PASSCODE_SQUARED_EPSILON_INSENSITIVE + 1, N_STORAGES = 10 };

/* What only passcode_task can state. */
typedef struct {
    const char *loss; /* in place of the numbered one */
    double l1_ratio, nu;
    bool positive;
    int n_classes;
} Addition;

typedef struct {
    int n_rows, n_features, per_row;
    double C;
    bool untidy; /* rows are unsorted, and repeat columns */
    Addition added;
    bool unbiased; /* whatever the loss and storage, since threads do not race on a bias */
    bool raw;      /* the first column is in every row, and is large */
} Shape;

typedef struct {
    passcode_problem problem;
    Addition added;
    double *weights, *w, *alpha;
    passcode_answer answer;
    bool frees_bias; /* a bias of 1 is to be a free intercept */
} Example;

/* Bit 0 of `storage` chooses float32, bit 1 long columns, bit 2 long offsets and bit 3 dense rows.
 * Every array has its exact size, so that one element too far is seen. */
Example make_example(Shape shape, passcode_loss loss, int storage);

/* A free one, to an example of one output. */
void give_intercept(Example *example);
void free_example(Example *example);

/* Checks that the answer's certificate is that of w and alpha. With an addition or no penalty it
 * checks the primal alone. */
void check_certificate(const Example *example);

#endif
