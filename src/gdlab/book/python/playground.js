// The playground page: the race, the buttons that set up experiments, and the log reader.
import { button } from "./dom.js";
import { mountLogReader } from "./playground-log.js";
import { mountRace } from "./playground-race.js";

const place = document.getElementById("playground-race");
const examples = JSON.parse(place.dataset.examples);
const race = mountRace(place, examples);
mountLogReader(document.getElementById("playground-log"), examples.log);

for (const spot of document.querySelectorAll("[data-experiment]")) {
  const setUp = button("Set up and race", () => race.hold(examples.experiments[spot.dataset.experiment]));
  setUp.setAttribute("aria-description", spot.closest("section").querySelector("h3").firstChild.textContent);
  spot.append(setUp);
}
