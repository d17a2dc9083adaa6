/* The loops behind panels.h, for each_isa.h to compile. */

TARGET static void VERSION(gather)(const Entries *e, const double *W, int64_t K,
                                   double *restrict z) {
    int l = 0;
    for (; l + 4 <= e->count; l += 4) {
        const double *x = e->values + l, *w0 = W + e->starts[l], *w1 = W + e->starts[l + 1],
                     *w2 = W + e->starts[l + 2], *w3 = W + e->starts[l + 3];
        const double x0 = x[0], x1 = x[1], x2 = x[2], x3 = x[3];
        for (int ahead = PANEL_LEAD; ahead < PANEL_LEAD + 4; ahead++)
            prefetch_line(e, l + ahead, W, K);
        for (int64_t k = 0; k < K; k++) z[k] += x0 * w0[k] + x1 * w1[k] + x2 * w2[k] + x3 * w3[k];
    }
    for (; l < e->count; l++)
        for (int64_t k = 0; k < K; k++) z[k] += e->values[l] * W[e->starts[l] + k];
}

TARGET static void VERSION(scatter)(const Entries *e, const double *a, int64_t K,
                                    double *restrict W) {
    for (int l = 0; l < e->count; l++) {
        double x = e->values[l], *w = W + e->starts[l];
        prefetch_line(e, l + PANEL_LEAD, W, K);
        for (int64_t k = 0; k < K; k++) w[k] += x * a[k];
    }
}

/* `sum` += the left factor times `right`. The rows of both of those have K entries. */
TARGET static void VERSION(add_tiles)(Factor left, const double *right, int64_t K, double *sum) {
    typedef double Lanes __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
    enum { VECTORS = 3, COLUMNS = VECTORS * WIDTH };
    alignas(CACHE_LINE) double strip[PATCH][COLUMNS];
    const int64_t n_tiles = (K + COLUMNS - 1) / COLUMNS * ((left.height - 1) / TILE_ROWS + 1);
    const int64_t pieces_each = (left.next->count - 1) / n_tiles + 1;
    int64_t fetched = 0;
    for (int64_t first = 0; first < K; first += COLUMNS) {
        int64_t columns = smaller(COLUMNS, K - first);
        for (int64_t l = 0; l < left.depth; l++)
            if (columns == COLUMNS)
                memcpy(strip[l], right + l * K + first, sizeof *strip);
            else
                for (int k = 0; k < COLUMNS; k++)
                    strip[l][k] = k < columns ? right[l * K + first + k] : 0;
        for (int64_t top = 0; top < left.height; top += TILE_ROWS) {
            for (int k = 0; k < pieces_each && fetched < left.next->count; k++)
                prefetch_span(left.next->starts[fetched++], left.next->bytes);
            Lanes tile[TILE_ROWS][VECTORS] = {{{0}}};
            const double *x = left.entries + top * left.down;
            for (int64_t l = 0; l < left.depth; l++, x += left.across)
                for (int i = 0; i < TILE_ROWS; i++)
                    for (int v = 0; v < VECTORS; v++)
                        tile[i][v] += x[i * left.down] * ((const Lanes *)strip[l])[v];
            double found[TILE_ROWS][COLUMNS];
            for (int i = 0; i < TILE_ROWS; i++)
                for (int v = 0; v < VECTORS; v++) ((Lanes *)found[i])[v] = tile[i][v];
            for (int i = 0; i < smaller(TILE_ROWS, left.height - top); i++) {
                double *line = sum + (top + i) * K + first;
                if (columns == COLUMNS)
                    for (int v = 0; v < VECTORS; v++) ((Lanes *)line)[v] += ((Lanes *)found[i])[v];
                else
                    for (int k = 0; k < columns; k++) line[k] += found[i][k];
            }
        }
    }
}

TARGET static void VERSION(widen)(Storage storage, Row row, double *restrict line) {
    if (storage & FLOAT_VALUES)
        for (int64_t k = 0; k < row.length; k++) line[k] = value_at(FLOAT_VALUES, row, k);
    else
        copy(line, (const double *)row.values, row.length);
}

static const PanelCode VERSION(code) = {VERSION(gather), VERSION(scatter), VERSION(add_tiles),
                                        VERSION(widen)};
