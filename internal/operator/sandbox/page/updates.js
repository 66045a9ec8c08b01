// The connection that brings the sandbox's updates.

let held = null; // what arrived while a button was pressed

// follow calls apply with each update, and whether it holds everything, and stopped when there is no sandbox.
export function follow(apply, stopped) {
  const socket = new WebSocket(`ws://${location.host}/updates`);
  let first = true;
  socket.onmessage = ({data}) => {
    const step = apply.bind(null, JSON.parse(data), first);
    first = false;
    if (held) held.push(step);
    else step();
  };
  socket.onclose = () => {
    stopped();
    setTimeout(follow, 1000, apply, stopped);
  };
}

// A button that is redrawn between press and release gets no click.
addEventListener('pointerdown', ({target, button}) => {
  if (button === 0 && target.closest('button')) held ??= [];
});
for (const type of ['pointerup', 'pointercancel', 'contextmenu', 'blur']) {
  addEventListener(type, () => {
    const steps = held;
    setTimeout(() => {
      if (held !== steps) return;
      held = null;
      steps?.forEach(step => step());
    });
  });
}
