vim.bo.commentstring = "# %s"
vim.bo.comments = ":#"
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.b.undo_ftplugin = "setlocal commentstring< comments< expandtab< shiftwidth<"

if vim.fn.executable("twill") == 1 then
  vim.lsp.start({
    name = "twill",
    cmd = { "twill", "lsp" },
    on_attach = function(_, buffer)
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end,
  })
end
