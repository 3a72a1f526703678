// A scene is coloured for white paper. These are its colours in the dark theme.
/* exported tone */

const IN_THE_DARK = {
  "#ffffff": "#14181e", // paper, and the veil that each contour lays over lower ground
  "#c9d2dc": "#434e5c", // the highest ground
  "#8794a1": "#75828f", // contours
  "#1c1e21": "#e8ebef", // ink
  "#8a8f98": "#9aa1ab", // data
  "#0072b2": "#4aa8f0", // the model
  "#d55e00": "#ff8442", // errors
  "#009e73": "#2cc79b",
  "#56b4e9": "#b5e2fa",
  "#7a5c00": "#d6c070",
  "#8f6200": "#f0b43c", // orange, as text
  "#dcecf6": "#17364d", // a lit box
  "#f6f7f9": "#222831", // a plain box
};

const tone = (color) => (document.documentElement.matches(".dark") && IN_THE_DARK[color]) || color;
