#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int n, d, epochs;
    double eta;
    while (scanf("%d %d %lf %d", &n, &d, &eta, &epochs) == 4) {
        double (*rows)[d + 1] = malloc(n * sizeof *rows); /* x, then the label */
        double *w = calloc(d + 1, sizeof *w);             /* w, then b */
        for (int i = 0; i < n; i++)
            for (int j = 0; j <= d; j++)
                if (scanf("%lf", &rows[i][j]) != 1) return 1;
        while (epochs--)
            for (int i = 0; i < n; i++) {
                double score = w[d], y = rows[i][d];
                for (int j = 0; j < d; j++) score += w[j] * rows[i][j];
                if (y * score > 0) continue;
                for (int j = 0; j < d; j++) w[j] += eta * y * rows[i][j];
                w[d] += eta * y;
            }
        for (int j = 0; j <= d; j++) printf("%.17g%c", w[j], j < d ? ' ' : '\n');
        free(rows), free(w);
    }
}
