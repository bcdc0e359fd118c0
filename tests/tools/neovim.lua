-- Tries editors/nvim and `twill lsp` in a real Neovim, 0.11 or later. From the repository's root:
--
--     PATH=$PWD/build:$PATH nvim --clean --headless -l tests/tools/neovim.lua
vim.opt.runtimepath:prepend("editors/nvim")
vim.cmd("runtime ftdetect/twill.lua | filetype plugin on | syntax enable")
vim.env.XDG_CACHE_HOME = vim.fn.tempname()

local function await(what, condition)
  assert(vim.wait(20000, condition, 10), "no " .. what)
  print("ok  " .. what)
end

local function put_cursor_on(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, text)
end

local path = vim.fn.tempname() .. " é.tw"
vim.fn.writefile({
  'import "std/nn" as nn',
  "let w=zeros(4, 3) # weights",
  'print("é😀", w @ zeros(5), nn.dense)',
}, path)
vim.cmd.edit(vim.fn.fnameescape(path))
local buffer = vim.api.nvim_get_current_buf()

await("colours", function()
  local groups = { let = "Keyword", ["4"] = "Number", weights = "Comment", ["é"] = "String" }
  for text, group in pairs(groups) do
    put_cursor_on(text)
    local id = vim.fn.synID(vim.fn.line("."), vim.fn.col("."), true)
    assert(vim.fn.synIDattr(id, "name") == "twill" .. group, text)
  end
  return true
end)

await("shape error under the @", function()
  local found = vim.diagnostic.get(buffer)[1]
  return found and vim.fn.getline(3):sub(found.col + 1, found.end_col) == "@"
end)

vim.cmd("silent 3substitute/5/3/")
await("error gone after an edit", function()
  return #vim.diagnostic.get(buffer) == 0
end)

await("inlay hint", function()
  local hint = vim.lsp.inlay_hint.get({ bufnr = buffer })[1]
  return hint and hint.inlay_hint.label == ": [4, 3]"
end)

put_cursor_on("w @")
vim.lsp.buf.hover()
await("hover", function()
  local window = vim.b[buffer].lsp_floating_preview
  local lines = window and vim.api.nvim_buf_get_lines(vim.fn.winbufnr(window), 0, -1, true)
  return lines and table.concat(lines):find("[4, 3]", 1, true) ~= nil
end)

vim.lsp.buf.document_symbol({
  on_list = function(list)
    vim.g.symbols = #list.items
  end,
})
await("symbols", function()
  return vim.g.symbols == 2
end)

vim.lsp.buf.format({ timeout_ms = 20000 })
await("formatting", function()
  return vim.fn.getline(2) == "let w = zeros(4, 3)  # weights" and vim.fn.line("$") == 3
end)

vim.fn.append(3, "print(nn.")
await("completion in a line that does not parse", function()
  local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
  params.position = { line = 3, character = #"print(nn." }
  local _, answer = next(vim.lsp.buf_request_sync(buffer, "textDocument/completion", params, 20000))
  return vim.iter(answer.result):any(function(item)
    return item.label == "dense"
  end)
end)

put_cursor_on("dense")
vim.lsp.buf.definition()
await("definition in std", function()
  return vim.fn.expand("%:t") == "nn.tw" and vim.startswith(vim.fn.getline("."), "fn dense(")
end)
