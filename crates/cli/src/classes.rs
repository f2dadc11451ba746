//! The classes that the LAS specification defines.

/// Each class from 0 on, with its name and the sRGB colour in which surveyors are used to see it.
/// Classes 8 and 12 have these meanings only in point formats 0 to 5.
pub const LAS_CLASSES: [(&str, [u8; 3]); 23] = [
    ("never classified", [190, 190, 190]),
    ("unclassified", [150, 150, 150]),
    ("ground", [166, 116, 62]),
    ("low vegetation", [166, 217, 106]),
    ("medium vegetation", [90, 180, 75]),
    ("high vegetation", [30, 125, 50]),
    ("building", [225, 75, 55]),
    ("low noise", [230, 60, 220]),
    ("key point", [255, 160, 160]),
    ("water", [55, 125, 235]),
    ("rail", [125, 80, 150]),
    ("road surface", [90, 90, 100]),
    ("overlap", [240, 230, 170]),
    ("wire guard", [250, 240, 90]),
    ("wire conductor", [250, 205, 30]),
    ("transmission tower", [245, 145, 35]),
    ("wire connector", [255, 185, 120]),
    ("bridge deck", [95, 190, 200]),
    ("high noise", [255, 120, 190]),
    ("overhead structure", [170, 150, 230]),
    ("ignored ground", [115, 85, 60]),
    ("snow", [240, 248, 255]),
    ("temporal exclusion", [120, 130, 70]),
];
