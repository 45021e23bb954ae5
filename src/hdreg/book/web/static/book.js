// Mend what the theme and its extensions leave hard to use by keyboard, screen reader or phone.
addEventListener("DOMContentLoaded", () => {
  // Name each folding control after what it unfolds.
  for (const summary of document.querySelectorAll("details.hide > summary")) {
    summary.removeAttribute("aria-label");
  }
  for (const button of document.querySelectorAll(".admonition-title > .toggle-button")) {
    const title = button.parentElement;
    button.ariaLabel = title.textContent.trim();
    // A solution's title links to its exercise, so a click on it would not unfold it.
    for (const link of title.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  }

  // The search box is always in view, so Ctrl+K need not scroll to it.
  document.querySelector("form.bd-search input").scrollIntoView = () => {};

  // A drawer closes after a choice.
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
    drawer.addEventListener("click", ({ target }) => target.closest("a[href]") && drawer.close());
  }

  // Mark what is wider than its box, for the style sheet to say so. The arrow keys can scroll it
  // only if it takes the focus. Italics overhang by a pixel or two, which needs no cue, but a box
  // that can scroll by that much still takes the focus, as the theme would have it.
  const watcher = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const excess = target.scrollWidth - target.clientWidth;
      const scrolls = excess > 4;
      if (scrolls || (excess > 0 && getComputedStyle(target).overflowX === "auto")) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
      // The cue changes the box's height, which must wait until the observer has finished.
      requestAnimationFrame(() => target.classList.toggle("scrolls", scrolls));
    }
  });
  const watch = (selector) => document.querySelectorAll(selector).forEach((box) => watcher.observe(box));
  watch(".pst-scrollable-table-container, .output.text_html, .live-table, article pre");
  window.MathJax?.startup?.promise.then(() => watch("mjx-container"));

  // A tap shows a figure large enough to read, in a view that pans.
  const large = document.body.appendChild(document.createElement("dialog"));
  large.className = "enlarged";
  large.ariaLabel = "Enlarged figure";
  large.innerHTML = '<button type="button">Close</button><div tabindex="0"></div>';
  large.addEventListener("click", () => large.close());
  for (const image of document.querySelectorAll("article figure img, article .cell_output > img")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "enlarge" });
    button.title = "Enlarge the figure";
    (image.closest("a.image-reference") ?? image).replaceWith(button);
    button.append(image);
    button.addEventListener("click", ({ detail, offsetX }) => {
      const view = large.lastChild;
      view.replaceChildren(Object.assign(new Image(), { src: image.src, alt: image.alt }));
      large.showModal();
      const along = detail ? offsetX / image.width : 0; // start at the part that was tapped
      view.scrollLeft = along * view.scrollWidth - view.clientWidth / 2;
    });
  }
});
