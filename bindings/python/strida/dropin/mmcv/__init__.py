"""`mmcv._ext`, beneath mmcv-lite. mmcv passes options by keyword, so they have its names."""

from ... import __version__
from .._entries import absent
from . import _boxes, _losses, _points, _products, _regions, _voxels

_ABSENT = """
    active_rotated_filter_backward active_rotated_filter_forward assign_score_withk_backward
    assign_score_withk_forward bezier_align_backward bezier_align_forward bias_act
    border_align_backward border_align_forward box_iou_quadri carafe_backward carafe_forward
    carafe_naive_backward carafe_naive_forward chamfer_distance_backward chamfer_distance_forward
    contour_expand convex_giou convex_iou correlation_backward correlation_forward filtered_lrelu
    filtered_lrelu_act_ fused_bias_leakyrelu fused_indice_conv_forward get_indice_pairs_2d_backward
    get_indice_pairs_2d_forward get_indice_pairs_3d_backward get_indice_pairs_3d_forward
    get_indice_pairs_4d_forward indice_conv_backward indice_conv_forward indice_maxpool_backward
    indice_maxpool_forward masked_col2im_forward masked_im2col_forward min_area_polygons nms_match
    nms_quadri pixel_group points_in_polygons_forward prroi_pool_backward prroi_pool_coor_backward
    prroi_pool_forward psamask_backward psamask_forward riroi_align_rotated_backward
    riroi_align_rotated_forward rotated_feature_align_backward rotated_feature_align_forward
    softmax_focal_loss_backward softmax_focal_loss_forward sync_bn_backward_data
    sync_bn_backward_param sync_bn_forward_mean sync_bn_forward_output sync_bn_forward_var
    tin_shift_backward tin_shift_forward upfirdn2d
"""

MODULES = {
    "mmcv._ext": {
        **_boxes.ENTRIES,
        **_losses.ENTRIES,
        **_points.ENTRIES,
        **_products.ENTRIES,
        **_regions.ENTRIES,
        **_voxels.ENTRIES,
        # Logs and bug reports quote these.
        "get_compiler_version": lambda: f"strida {__version__}",
        "get_compiling_cuda_version": lambda: f"that of strida {__version__}",
        **absent("mmcv._ext", _ABSENT),
    }
}
