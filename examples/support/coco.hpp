#pragma once

namespace example {

/// The names of the COCO data set's categories, by their numbers.
inline constexpr const char* coco_names[] = {"N/A",          "person",         "bicycle",
                                             "car",          "motorcycle",     "airplane",
                                             "bus",          "train",          "truck",
                                             "boat",         "traffic light",  "fire hydrant",
                                             "street sign",  "stop sign",      "parking meter",
                                             "bench",        "bird",           "cat",
                                             "dog",          "horse",          "sheep",
                                             "cow",          "elephant",       "bear",
                                             "zebra",        "giraffe",        "hat",
                                             "backpack",     "umbrella",       "shoe",
                                             "eye glasses",  "handbag",        "tie",
                                             "suitcase",     "frisbee",        "skis",
                                             "snowboard",    "sports ball",    "kite",
                                             "baseball bat", "baseball glove", "skateboard",
                                             "surfboard",    "tennis racket",  "bottle",
                                             "plate",        "wine glass",     "cup",
                                             "fork",         "knife",          "spoon",
                                             "bowl",         "banana",         "apple",
                                             "sandwich",     "orange",         "broccoli",
                                             "carrot",       "hot dog",        "pizza",
                                             "donut",        "cake",           "chair",
                                             "couch",        "potted plant",   "bed",
                                             "mirror",       "dining table",   "window",
                                             "desk",         "toilet",         "door",
                                             "tv",           "laptop",         "mouse",
                                             "remote",       "keyboard",       "cell phone",
                                             "microwave",    "oven",           "toaster",
                                             "sink",         "refrigerator",   "blender",
                                             "book",         "clock",          "vase",
                                             "scissors",     "teddy bear",     "hair drier",
                                             "toothbrush"};

}  // namespace example
