#include <strida/interop/opencv.hpp>

#include <doctest/doctest.h>

TEST_CASE("OpenCV: a region of a matrix goes in and comes back") {
  cv::Mat whole(5, 7, CV_32FC3);
  const auto region = strida::from_opencv<float>(whole(cv::Rect(2, 1, 4, 3)));
  CHECK(region.shape() == strida::dims<3>{3, 4, 3});
  CHECK(&region(2, 3, 1) == &whole.at<cv::Vec3f>(3, 5)[1]);
  const cv::Mat back = strida::to_opencv(region);
  CHECK(back.type() == CV_32FC3);
  CHECK(&back.at<cv::Vec3f>(2, 3) == &whole.at<cv::Vec3f>(3, 5));
  CHECK_THROWS_WITH(strida::from_opencv<strida::half>(whole),
                    "strida::from_opencv: matrix: expected CV_16F, got CV_32F");
  CHECK_THROWS_AS(strida::to_opencv(region.flip(1)), strida::error);
  CHECK(strida::from_opencv<std::uint8_t>(cv::Mat()).size() == 0);
}

TEST_CASE("OpenCV: the view of a temporary matrix keeps its pixels") {
  cv::Mat whole(2, 2, CV_8UC1, cv::Scalar(7));
  {
    const auto pixels = strida::from_opencv<std::uint8_t>(whole.row(1)).flip(1);
    CHECK(whole.u->refcount == 2);
    CHECK(pixels(0, 1, 0) == 7);
  }
  CHECK(whole.u->refcount == 1);
}

TEST_CASE("example: from_opencv") {
  using namespace strida;
  //! [from_opencv]
  const cv::Mat blue(4, 6, CV_8UC3, cv::Scalar(255, 0, 0));
  const auto planes = from_opencv<std::uint8_t>(blue).permute({2, 0, 1});  // (C, H, W)
  CHECK(planes.shape() == dims<3>{3, 4, 6});
  CHECK(planes(0, 3, 5) == 255);
  //! [from_opencv]
}

TEST_CASE("example: to_opencv") {
  using namespace strida;
  //! [to_opencv]
  float pixels[] = {1, 2, 3, 4, 5, 6};
  const cv::Mat grey = to_opencv(make_view(pixels, {2, 3, 1}));
  CHECK(grey.type() == CV_32FC1);
  CHECK(grey.at<float>(1, 0) == 4);
  //! [to_opencv]
}
