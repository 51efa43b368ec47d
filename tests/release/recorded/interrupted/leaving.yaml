# Recorded from the release. Never edit or regenerate it.
{surge: [i-036a98d7400de59f5, i-0ffda03368c6e9037], surge-ending: [i-02227d96d41a93f90], roll: [i-0ae55cdff34ab18fd, i-0e8ec01b3914591ae], blue-green: [i-00a8c46c709215f4f,
    i-0964ddb776025f0ae], marked: [i-03d5d60bcbb0378eb]}
