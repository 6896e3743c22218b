// The aclnn operators that the adaptor calls, for a file that defines
//   STRIDA_KERNEL(name, chips, types, format, parameters...)
// The chips are those that have it. The types are those of its first array, and the format is that
// of arrays with four axes.

// Copies and arithmetic.
STRIDA_KERNEL(aclnnInplaceZero, all_chips, all_types, nd, handle)
STRIDA_KERNEL(aclnnInplaceCopy, all_chips, all_types, nd, handle, handle)
    STRIDA_KERNEL(aclnnRelu, all_chips, all_types, nd, handle, handle)
        STRIDA_KERNEL(aclnnCast, all_chips, all_types, nd, handle, data_type, handle)
            STRIDA_KERNEL(aclnnFlip, later_910, all_types, nd, handle, handle, handle)
                STRIDA_KERNEL(aclnnMul, all_chips, all_types, nd, handle, handle, handle)
                    STRIDA_KERNEL(aclnnDiv, all_chips, all_types, nd, handle, handle, handle)
                        STRIDA_KERNEL(aclnnMuls, all_chips, all_types, nd, handle, handle, handle)
                            STRIDA_KERNEL(aclnnClampMin, all_chips, all_types, nd, handle, handle,
                                          handle) STRIDA_KERNEL(aclnnAdd, all_chips, all_types, nd,
                                                                handle, handle, handle, handle)
                                STRIDA_KERNEL(aclnnSub, all_chips, all_types, nd, handle, handle,
                                              handle, handle)
                                    STRIDA_KERNEL(aclnnAdds, all_chips, all_types, nd, handle,
                                                  handle, handle, handle)
                                        STRIDA_KERNEL(aclnnArange, any_910 | chip_310p, numbers, nd,
                                                      handle, handle, handle, handle)

    // Functions of one number.
    STRIDA_KERNEL(aclnnAbs, any_910 | chip_310p, numbers, nd, handle,
                  handle) STRIDA_KERNEL(aclnnSin, any_910 | chip_310p, reals, nd, handle, handle)
        STRIDA_KERNEL(aclnnCos, any_910 | chip_310p, reals, nd, handle,
                      handle) STRIDA_KERNEL(aclnnTan, any_910 | chip_310p, reals, nd, handle,
                                            handle) STRIDA_KERNEL(aclnnAsin, any_910 | chip_310p,
                                                                  reals, nd, handle, handle)
            STRIDA_KERNEL(aclnnAcos, any_910 | chip_310p, reals, nd, handle, handle)
                STRIDA_KERNEL(aclnnAtan, any_910 | chip_310p, reals, nd, handle, handle)
                    STRIDA_KERNEL(aclnnSinh, any_910 | chip_310p, reals, nd, handle, handle)
                        STRIDA_KERNEL(aclnnCosh, any_910 | chip_310p, reals, nd, handle,
                                      handle) STRIDA_KERNEL(aclnnAsinh, any_910 | chip_310p,
                                                            reals, nd, handle, handle)
                            STRIDA_KERNEL(aclnnAcosh, any_910 | chip_310p, reals, nd, handle,
                                          handle) STRIDA_KERNEL(aclnnAtanh, any_910 | chip_310p,
                                                                reals, nd, handle, handle)
                                STRIDA_KERNEL(aclnnLog1p, any_910 | chip_310p, reals, nd, handle,
                                              handle) STRIDA_KERNEL(aclnnCeil, any_910 | chip_310p,
                                                                    floats, nd, handle, handle)
                                    STRIDA_KERNEL(aclnnTrunc, any_910 | chip_310p, floats, nd,
                                                  handle, handle) STRIDA_KERNEL(aclnnExpm1,
                                                                                any_910 | chip_310p,
                                                                                floats, nd, handle,
                                                                                handle)
                                        STRIDA_KERNEL(aclnnSigmoid, any_910 | chip_310p, floats, nd,
                                                      handle,
                                                      handle) STRIDA_KERNEL(aclnnRound, any_910,
                                                                            reals, nd, handle,
                                                                            handle)
                                            STRIDA_KERNEL(aclnnSignbit, any_910, reals, nd, handle,
                                                          handle) STRIDA_KERNEL(aclnnFloor, any_910,
                                                                                floats, nd, handle,
                                                                                handle)
                                                STRIDA_KERNEL(aclnnSqrt, any_910, floats, nd,
                                                              handle, handle)
                                                    STRIDA_KERNEL(aclnnTanh, any_910, floats, nd,
                                                                  handle, handle)
                                                        STRIDA_KERNEL(aclnnErf, any_910, floats, nd,
                                                                      handle, handle)
                                                            STRIDA_KERNEL(aclnnExp, later_910,
                                                                          reals, nd, handle, handle)
                                                                STRIDA_KERNEL(aclnnLog, later_910,
                                                                              reals, nd, handle,
                                                                              handle)
                                                                    STRIDA_KERNEL(aclnnLog2,
                                                                                  later_910, floats,
                                                                                  nd, handle,
                                                                                  handle)
                                                                        STRIDA_KERNEL(aclnnLog10,
                                                                                      later_910,
                                                                                      floats, nd,
                                                                                      handle,
                                                                                      handle)

    // Functions of two, and the choice between two.
    STRIDA_KERNEL(aclnnAtan2, any_910 | chip_310p, reals, nd, handle, handle, handle)
        STRIDA_KERNEL(aclnnPowTensorTensor, any_910 | chip_310p, reals, nd, handle, handle, handle)
            STRIDA_KERNEL(aclnnRemainderTensorTensor, any_910 | chip_310p, reals, nd, handle,
                          handle, handle) STRIDA_KERNEL(aclnnMinimum, any_910 | chip_310p, numbers,
                                                        nd, handle, handle, handle)
                STRIDA_KERNEL(aclnnMaximum, any_910 | chip_310p, numbers, nd, handle, handle,
                              handle) STRIDA_KERNEL(aclnnLeTensor, any_910 | chip_310p, numbers, nd,
                                                    handle, handle, handle)
                    STRIDA_KERNEL(aclnnLtTensor, any_910, numbers | truths, nd, handle, handle,
                                  handle) STRIDA_KERNEL(aclnnEqTensor, any_910, numbers | truths,
                                                        nd, handle, handle, handle)
                        STRIDA_KERNEL(aclnnNeTensor, any_910, floats | integers | truths, nd,
                                      handle, handle, handle)
                            STRIDA_KERNEL(aclnnFloorDivide, any_910 | chip_310p, integers, nd,
                                          handle, handle, handle)
                                STRIDA_KERNEL(aclnnBitwiseAndTensor, any_910 | chip_310p,
                                              integers | truths, nd, handle, handle, handle)
                                    STRIDA_KERNEL(aclnnBitwiseOrTensor, any_910 | chip_310p,
                                                  integers | truths, nd, handle, handle, handle)
                                        STRIDA_KERNEL(aclnnBitwiseXorTensor, any_910 | chip_310p,
                                                      integers | truths, nd, handle, handle, handle)
                                            STRIDA_KERNEL(aclnnSWhere, any_910 | chip_310p, truths,
                                                          nd, handle, handle, handle, handle)

    // Along axes.
    STRIDA_KERNEL(aclnnReduceSum, later_910, all_types, nd, handle, handle, bool, data_type, handle)
        STRIDA_KERNEL(aclnnAmin, any_910 | chip_310p, numbers, nd, handle, handle, bool, handle)
            STRIDA_KERNEL(aclnnAmax, any_910 | chip_310p, numbers, nd, handle, handle, bool, handle)
                STRIDA_KERNEL(aclnnSoftmax, any_910 | chip_310p, reals, nd, handle, int64_t, handle)
                    STRIDA_KERNEL(aclnnLayerNorm, any_910, floats, nd, handle, handle, handle,
                                  handle, double, handle, handle, handle)
                        STRIDA_KERNEL(aclnnSort, any_910 | chip_310p, floats | integers, nd, handle,
                                      bool, int64_t, bool, handle, handle)
                            STRIDA_KERNEL(aclnnSearchSorted, any_910, floats | integers, nd, handle,
                                          handle, bool, bool, handle,
                                          handle) STRIDA_KERNEL(aclnnGather, later_910, numbers, nd,
                                                                handle, int64_t, handle, handle)
                                STRIDA_KERNEL(aclnnIndexSelect, any_910 | chip_310p, numbers, nd,
                                              handle, int64_t, handle, handle)
                                    STRIDA_KERNEL(aclnnScatterAdd, later_910, floats, nd, handle,
                                                  int64_t, handle, handle, handle)
                                        STRIDA_KERNEL(aclnnIndexAdd, later_910, numbers, nd, handle,
                                                      int64_t, handle, handle, handle, handle)

    // Products and pools. The matrix units of earlier chips would round floats to halves.
    STRIDA_KERNEL(aclnnBatchMatMul, later_910, floats, nd, handle, handle, handle, cube_math)
        STRIDA_KERNEL(aclnnConvolution, later_910, floats, nchw, handle, handle, handle, handle,
                      handle, handle, bool, handle, int64_t, handle, cube_math)
            STRIDA_KERNEL(aclnnConvolutionBackward, later_910, floats, nchw, handle, handle, handle,
                          handle, handle, handle, handle, bool, handle, int, handle, cube_math,
                          handle, handle, handle) STRIDA_KERNEL(aclnnMaxPool, later_910, floats, nd,
                                                                handle, handle, handle, int64_t,
                                                                handle, handle, int64_t, handle)
                STRIDA_KERNEL(aclnnAvgPool2d, later_910, floats, nchw, handle, handle, handle,
                              handle, bool, bool, int64_t, cube_math, handle)
                    STRIDA_KERNEL(aclnnAvgPool2dBackward, later_910, floats, nchw, handle, handle,
                                  handle, handle, handle, bool, bool, int64_t, cube_math, handle)

    // Sampling.
    STRIDA_KERNEL(aclnnGridSampler2D, all_chips, reals, nchw, handle, handle, int64_t, int64_t,
                  bool, handle) STRIDA_KERNEL(aclnnGridSampler2DBackward, any_910 | newer_chip,
                                              reals, nchw, handle, handle, handle, int64_t, int64_t,
                                              bool, handle, handle, handle)
        STRIDA_KERNEL(aclnnGridSampler3D, any_910, reals, nchw, handle, handle, int64_t, int64_t,
                      bool, handle)
            STRIDA_KERNEL(aclnnGridSampler3DBackward, any_910, reals, nchw, handle, handle, handle,
                          int64_t, int64_t, bool, handle, handle, handle)
                STRIDA_KERNEL(aclnnRoiAlignV2, any_910 | chip_310p, floats, nchw, handle, handle,
                              int64_t, int64_t, float, int64_t, bool, handle)
                    STRIDA_KERNEL(aclnnRoiAlignV2Backward, any_910, floats, nchw, handle, handle,
                                  handle, int64_t, int64_t, float, int64_t, bool, handle)
                        STRIDA_KERNEL(aclnnMultiScaleDeformableAttnFunction, later_910, floats, nd,
                                      handle, handle, handle, handle, handle, handle)
                            STRIDA_KERNEL(aclnnMultiScaleDeformableAttentionGrad, later_910, floats,
                                          nd, handle, handle, handle, handle, handle, handle,
                                          handle, handle, handle)

    // Resizing.
    STRIDA_KERNEL(aclnnUpsampleNearest2d, later_910, floats, nchw, handle, handle, handle)
        STRIDA_KERNEL(aclnnUpsampleNearestExact2d, later_910, floats, nchw, handle, handle, double,
                      double, handle) STRIDA_KERNEL(aclnnUpsampleNearest2dBackward, later_910,
                                                    floats, nchw, handle, handle, handle, double,
                                                    double, handle)
            STRIDA_KERNEL(aclnnUpsampleNearestExact2dBackward, later_910, floats, nchw, handle,
                          handle, handle, double, double, handle)
                STRIDA_KERNEL(aclnnUpsampleBicubic2d, all_chips, floats, nchw, handle, handle, bool,
                              double, double, handle)
                    STRIDA_KERNEL(aclnnUpsampleBicubic2dBackward, any_910 | newer_chip, floats,
                                  nchw, handle, handle, handle, bool, double, double, handle)
                        STRIDA_KERNEL(aclnnUpsampleBilinear2d, later_910, floats, nchw, handle,
                                      handle, bool, double, double, handle)
                            STRIDA_KERNEL(aclnnUpsampleBilinear2dAA, later_910, floats, nchw,
                                          handle, handle, bool, double, double, handle)
                                STRIDA_KERNEL(aclnnUpsampleBicubic2dAA, later_910, floats, nchw,
                                              handle, handle, bool, double, double, handle)
                                    STRIDA_KERNEL(aclnnUpsampleBilinear2dBackwardV2, later_910,
                                                  floats, nchw, handle, handle, handle, bool,
                                                  double, double, handle)
                                        STRIDA_KERNEL(aclnnUpsampleBilinear2dAABackward, later_910,
                                                      floats, nchw, handle, handle, handle, bool,
                                                      double, double, handle)
                                            STRIDA_KERNEL(aclnnUpsampleBicubic2dAAGrad, later_910,
                                                          floats, nchw, handle, handle, handle,
                                                          bool, double, double, handle)
