// Opens the browser's print dialog from the playbook page.

document.getElementById("print")?.addEventListener("click", () => window.print());
