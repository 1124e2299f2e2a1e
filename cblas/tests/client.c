/* A C program on both interfaces. With OWN_HANDLER it replaces xerbla_, as LAPACK's testers do. */

#undef NDEBUG
#include <assert.h>
#include <cblas.h>
#include <complex.h>
#include <string.h>

void dtrsm_(const char *side, const char *uplo, const char *trans, const char *diag, const int *m,
            const int *n, const double *alpha, const double *a, const int *lda, double *b,
            const int *ldb, size_t, size_t, size_t, size_t);
float complex cdotc_(const int *n, const float complex *x, const int *incx, const float complex *y,
                     const int *incy);
double complex zdotu_(const int *n, const double complex *x, const int *incx,
                      const double complex *y, const int *incy);
int idamax_(const int *n, const double *x, const int *incx);
int lsame_(const char *a, const char *b, size_t, size_t);
void xerbla_array_(const char *name, const int *length, const int *position);

static const int one = 1, two = 2;

#ifdef OWN_HANDLER
static char blamed[33];
static int blamed_position;

void xerbla_(const char *name, const int *position, size_t length) {
    memcpy(blamed, name, length);
    blamed[length] = '\0';
    blamed_position = *position;
}

#define EXPECT_REPORT(name, position) assert(!strcmp(blamed, name) && blamed_position == (position))
#else
#define EXPECT_REPORT(name, position)
#endif

static void c_interface(void) {
    const double a[] = {1, 2, 3, 4, 5, 6};
    double c[4];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 2, 3, 1, a, 3, a, 3, 0, c, 2);
    assert(c[0] == 14 && c[1] == 32 && c[2] == 32 && c[3] == 77);
    assert(cblas_idamax(4, c, 1) == 3);

    cblas_dgemmt(CblasRowMajor, CblasLower, CblasNoTrans, CblasNoTrans, 2, 1, 2, a, 1, a + 2, 2, 0, c, 2);
    assert(c[0] == 6 && c[1] == 32 && c[2] == 12 && c[3] == 16);
    cblas_daxpby(2, 2, a, 1, -1, c, 1);
    assert(c[0] == -4 && c[1] == -28);
    assert(cblas_idamin(3, c + 1, 1) == 1);
}

static void fortran_interface(void) {
    const double a[] = {1, 2, 0, 4}, alpha = 2;
    double b[] = {1, 8};
    dtrsm_("Left", "lower", "N", "n", &two, &one, &alpha, a, &two, b, &two, 4, 5, 1, 1);
    assert(b[0] == 2 && b[1] == 3);
    assert(idamax_(&two, b, &one) == 2);

    const float complex x[] = {1 + 2 * I, 3}, y[] = {I, 2};
    const double complex z[] = {1 + 2 * I, 3};
    assert(cdotc_(&two, x, &one, y, &one) == 8 + I);
    assert(zdotu_(&two, z, &one, z, &one) == 6 + 4 * I);
    assert(lsame_("u", "U", 1, 1) && !lsame_("u", "L", 1, 1));
}

static void illegal_arguments(void) {
    const double a[] = {1, 2, 3, 4}, alpha = 2;
    double b[] = {5, 6};
    dtrsm_("L", "L", "N", "N", &two, &one, &alpha, a, &one, b, &one, 1, 1, 1, 1);
    EXPECT_REPORT("DTRSM ", 9);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, a, 2, a, 0, 0, b, 1);
    EXPECT_REPORT("cblas_dgemv", 9);
    xerbla_array_("MINE and more", &(int){4}, &two);
    EXPECT_REPORT("MINE  ", 2);
    assert(b[0] == 5 && b[1] == 6);
}

int main(void) {
    c_interface();
    fortran_interface();
    illegal_arguments();
}
