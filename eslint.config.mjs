import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // The live figures' player, the slides, and any script that the site adds to its pages.
    files: ["src/gdlab/live/static/*.js", "src/gdlab/book/{static,deck,python,labextension}/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        { property: "innerHTML", message: "Use textContent, so that text stays text." },
      ],
    },
  },
  {
    files: ["src/gdlab/book/python/*.js"],
    ignores: ["**/loader.js"],
    languageOptions: { sourceType: "module" },
  },
];
