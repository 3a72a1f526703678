// Tells a finger that drags a control from one that only scrolls the page over it.
/* exported followFinger */

const SLOP = 8; // pixels that a finger moves before its direction counts
const HOLD = 400; // milliseconds

// A finger drags if it sets off sideways or, given `drag`, if it rests first.
function followFinger(element, { drag, tap }) {
  const finger = { mayScroll: false };
  let origin = null; // kept until the direction is known
  element.addEventListener("touchstart", ({ targetTouches: [touch], timeStamp }) => {
    origin = { x: touch.clientX, y: touch.clientY, time: timeStamp };
    finger.mayScroll = true;
  }, { capture: true, passive: true });
  element.addEventListener("touchmove", (event) => {
    const [touch] = event.targetTouches;
    if (origin) {
      const across = Math.abs(touch.clientX - origin.x), down = Math.abs(touch.clientY - origin.y);
      const held = drag && event.timeStamp - origin.time > HOLD;
      if (!held && Math.max(across, down) < SLOP) return;
      finger.mayScroll = event.touches.length > 1 || !(held || across > down);
      origin = null;
    }
    if (finger.mayScroll || !drag || !event.cancelable) return;
    event.preventDefault();
    drag(touch);
  }, { capture: true, passive: !drag });
  for (const ending of ["touchend", "touchcancel"]) {
    element.addEventListener(ending, () => {
      finger.mayScroll = false;
      if (origin && ending === "touchend") tap?.();
    });
  }
  return finger;
}
