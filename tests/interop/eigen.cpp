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

TEST_CASE("example: from_eigen") {
  using namespace strida;
  //! [from_eigen]
  Eigen::Matrix2f matrix;
  matrix << 1, 2, 3, 4;
  const auto borrowed = from_eigen(matrix);
  CHECK(borrowed(0, 1) == 2);
  CHECK(borrowed.strides() == dims<2>{1, 2});  // Eigen stores columns.
  //! [from_eigen]
}

TEST_CASE("example: to_eigen") {
  using namespace strida;
  //! [to_eigen]
  float data[] = {1, 2, 3, 4};
  const auto matrix = to_eigen(make_view(data, {2, 2}));
  CHECK(matrix(0, 1) == 2);
  CHECK(matrix.trace() == 5);
  //! [to_eigen]
}
