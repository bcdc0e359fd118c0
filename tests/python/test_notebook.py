"""The kernel and the %%twill cell, through Jupyter's own clients."""

import unittest
from pathlib import Path
from xml.etree import ElementTree

import nbformat
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "notebook.ipynb"


def outputs_of(notebook, kernel):
    NotebookClient(notebook, kernel_name=kernel, timeout=120).execute()
    nbformat.validate(notebook)
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def run_cells(kernel, *sources):
    metadata = {"tags": ["raises-exception"]}
    cells = [nbformat.v4.new_code_cell(source, metadata=metadata) for source in sources]
    return outputs_of(nbformat.v4.new_notebook(cells=cells), kernel)


class Notebooks(unittest.TestCase):
    def test_the_example(self):
        data, training, chart, table, mistake = outputs_of(nbformat.read(NOTEBOOK, 4), "twill")
        self.assertEqual(data[0].data["text/plain"], "[200, 3]")
        self.assertRegex(training[0].data["text/plain"], "^step 300/300")
        self.assertIn("loss", training[1].text)
        self.assertTrue(ElementTree.fromstring(chart[0].data["image/svg+xml"]).tag.endswith("svg"))
        self.assertIn("<td>size</td>", table[0].data["text/html"])
        self.assertEqual([each.output_type for each in mistake], ["error"])
        self.assertRegex(mistake[0].evalue, r"<cell 5>:2:\d+: error: .*\[200, 3\]")

    def test_cells_among_python(self):
        *_, shared, back, wrong, hostile, chart = run_cells(
            "python3",
            "%load_ext twill_lang\nimport numpy as np, twill_lang\nx, k = np.arange(3.0), 2",
            '%%twill -i x, k -o y f\nlet y = k * x\nfn f(a) = a + sum(y)\nprint("ran")',
            "print(y.tolist(), f(1))",
            '%%twill\nprint("ran")\ny @ ones(2)',
            '%%twill\nlet day = time_parse(map(fn(i) = "2031-01-30", range(30)))\n'
            'with_field({day: day, n: arange(0, 30, 1)}, "<b>", map(fn(i) = "<i>&", range(30)))',
            'twill_lang.run("plot([1, 2])");',
        )
        self.assertEqual((shared[0].text, back[0].text), ("ran\n", "[0.0, 2.0, 4.0] 7.0\n"))
        self.assertEqual([each.output_type for each in wrong], ["error"])
        self.assertRegex(wrong[0].traceback[0], "^<cell 4>:3:3: error")
        table = ElementTree.fromstring(f"<div>{hostile[0].data['text/html']}</div>")
        self.assertEqual([cell.text for cell in table.iter("th")], ["day", "n", "<b>"])
        self.assertEqual(
            [cell.text for cell in table.iter("td")][-3:], ["2031-01-30", "29", "<i>&"]
        )
        self.assertIn("image/svg+xml", chart[0].data)

    def test_completion_help_and_interrupt(self):
        manager, client = start_new_kernel(kernel_name="twill", startup_timeout=120)
        self.addCleanup(manager.shutdown_kernel, now=True)
        self.addCleanup(client.stop_channels)

        def ask(request, *arguments):
            return request(*arguments, reply=True, timeout=60)["content"]

        ask(client.execute, "# Halves x.\nfn halved(x) = x / 2")
        found = ask(client.complete, 'f("é", halv)', 11)
        self.assertEqual((found["matches"], found["cursor_start"]), (["halved"], 7))
        self.assertIn("Halves x.", ask(client.inspect, "halved(f(1), ")["data"]["text/plain"])
        self.assertFalse(ask(client.inspect, "absent")["found"])

        def interrupt_on_output(message):
            if message["msg_type"] == "stream":
                manager.interrupt_kernel()

        reply = client.execute_interactive(
            'print("go")\nwhile true {}',
            output_hook=interrupt_on_output,
            timeout=60,
            stop_on_error=False,
        )
        self.assertEqual(reply["content"]["ename"], "KeyboardInterrupt")
        self.assertEqual(ask(client.execute, "assert(halved(2) == 1)")["status"], "ok")
