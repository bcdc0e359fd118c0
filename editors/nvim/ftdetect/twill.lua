vim.filetype.add({ extension = { tw = "twill" } })
