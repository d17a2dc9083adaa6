#include "local.h"

INLINE void update_rows(Storage storage, Policy policy, LocalProblem local, Part *part,
                        Range span) {
    Walk walk = begin_local_walk(&local, part, span);
    const Rows *X = &walk.problem.X;
    for (int64_t k = span.begin; k < span.end; k++) {
        uint32_t i = next_row(storage, &walk, k);
        Row row = row_at(storage, X, i);
        int64_t ticket = before_reading(walk.probe);
        Step step =
            local_step(&local, &walk, i, walk.alpha[i], row_dot(storage, policy, X, row, walk.w));
        if (step.scale != 0) write_row(storage, policy, local.metric, X, row, step.scale, walk.w);
        after_writing(walk.probe, i, ticket);
        settle_row(&walk, i, step);
    }
    end_walk(part, &walk);
}

void update_owned(const void *context, Part *part, Range span) {
    const LocalProblem *local = context;
    WITH_STORAGE(local->descent->solve->problem->X.storage, update_rows, OWNED, *local, part, span);
}

void update_wild(const void *context, Part *part, Range span) {
    const LocalProblem *local = context;
    WITH_STORAGE(local->descent->solve->problem->X.storage, update_rows, WILD, *local, part, span);
}
