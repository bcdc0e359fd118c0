// Starts `twill lsp` when the first twill file is opened.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = vscode.workspace.getConfiguration("twill").get("path");
  const documentSelector = [
    { language: "twill", scheme: "file" },
    { language: "twill", scheme: "untitled" },
  ];
  client = new LanguageClient("twill", "twill", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
