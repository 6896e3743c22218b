#include <strida/interop/eigen.hpp>

#include <doctest/doctest.h>

#include <utility>

TEST_CASE("Eigen: matrices and blocks go in and come back") {
  Eigen::MatrixXf matrix = Eigen::MatrixXf::Random(4, 5);
  CHECK(&strida::from_eigen(matrix)(3, 1) == &matrix(3, 1));
  CHECK(&strida::from_eigen(matrix.row(2))(0, 4) == &matrix(2, 4));
  CHECK(&strida::from_eigen(std::as_const(matrix).block(1, 2, 2, 3))(1, 2) == &matrix(2, 4));
  const auto view = strida::from_eigen(matrix);
  CHECK((strida::to_eigen(view.permute({1, 0})) == matrix.transpose()));
  CHECK((strida::to_eigen(view.flip(0)) == matrix.colwise().reverse()));
  strida::to_eigen(view)(1, 2) = 7;
  CHECK(matrix(1, 2) == 7);
}
