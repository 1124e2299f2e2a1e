//! Cuts the assembly of a family into one module for each instance.
//!
//! Nothing that depends on the instance's neighbours or on the build is left in a module: no
//! mangled name and no function number.

use std::fmt::Write;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use super::instance::Instance;

macro_rules! regex {
    ($pattern:literal) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).unwrap());
        &*REGEX
    }};
}

/// The symbols of the entry points, in catalogue order.
pub fn listed_symbols(assembly: &str) -> Vec<&str> {
    assembly.lines().filter_map(|line| line.trim().strip_prefix("// instance ")).collect()
}

/// The module of `instance`, whose entry point in `assembly` is `symbol`.
pub fn extract(assembly: &str, symbol: &str, instance: &Instance) -> Result<String> {
    let (_, rest) = assembly.split_once(&format!(".entry {symbol}(")).context("no entry point")?;
    let (parameter, rest) = rest.split_once(')').context("no parameter list")?;
    let (body, _) = rest.split_once("\n}\n").context("the entry point does not end")?;
    let [parameter, mut body] = [parameter, body]
        .map(|text| tidy(&text.replace(&format!("{symbol}_param_0"), "parameter")));

    let (gpu, host) = (parameter_bytes(&parameter)?, instance.parameter_bytes);
    ensure!(gpu == host, "its parameter has {gpu} bytes on the GPU but {host} on the host");
    if let Some(call) = regex!(r"(?m)^(?:@\S+ )?call\b[^;]*").find(&body) {
        bail!("a function was not inlined: {}", call.as_str());
    }

    let mut module = String::new();
    for directive in regex!(r"(?m)^\.(version|target|address_size) .*").find_iter(assembly).take(3)
    {
        writeln!(module, "{}", directive.as_str())?;
    }
    writeln!(module, ".extern .shared .align 128 .b8 shared[];")?;
    for (number, (name, declaration)) in tables_used(assembly, &body).into_iter().enumerate() {
        let new_name = format!("table{number}");
        writeln!(module, "{}", declaration.replace(name, &new_name))?;
        let uses = Regex::new(&format!(r"{}\b", regex::escape(name)))?;
        body = uses.replace_all(&body, new_name).into_owned();
    }
    writeln!(module, ".visible .entry {}({})", instance.name, parameter.trim_end())?;
    writeln!(module, ".maxntid {}", instance.max_threads)?;
    if let Some(blocks) = instance.min_blocks {
        writeln!(module, ".minnctapersm {blocks}")?;
    }
    writeln!(module, r#".pragma "nounroll";"#)?;
    Ok(module + &body + "}\n")
}

/// The names and declarations of the constant data that `body` refers to, in order of first use.
fn tables_used<'a>(assembly: &'a str, body: &str) -> Vec<(&'a str, &'a str)> {
    let declarations = regex!(r"(?m)^\.(?:global|const) \.align \d+ \.\w+ ([\w$]+).*");
    let first_use = |name| regex!(r"[\w$]+").find_iter(body).position(|w| w.as_str() == name);
    let mut tables: Vec<_> = declarations
        .captures_iter(assembly)
        .map(|captures| captures.extract())
        .filter_map(|(declaration, [name])| Some((first_use(name)?, name, declaration)))
        .collect();
    tables.sort_unstable();
    tables.into_iter().map(|(_, name, declaration)| (name, declaration)).collect()
}

/// Drops comments, empty lines, indentation and the function's number in labels.
fn tidy(text: &str) -> String {
    let mut tidied = String::new();
    for line in text.lines() {
        let code = line.split_once("//").map_or(line, |(code, _)| code);
        let words = Vec::from_iter(code.split_whitespace());
        if !words.is_empty() {
            tidied += &words.join(" ");
            tidied.push('\n');
        }
    }
    regex!(r"\$L__BB\d+_").replace_all(&tidied, "$$L").into_owned()
}

/// The size of the only parameter in a parameter list.
fn parameter_bytes(list: &str) -> Result<usize> {
    let pattern = regex!(r"^\.param (?:\.align \d+ )?\.[bfu](\d+) [^,\[]*(?:\[(\d+)\])?\n$");
    let parts = pattern.captures(list).with_context(|| format!("not one parameter: {list}"))?;
    let count = parts.get(2).map_or(Ok(1), |count| count.as_str().parse())?;
    Ok(parts[1].parse::<usize>()? / 8 * count)
}

#[cfg(test)]
mod tests {
    use ferroblas_kernels::{Kind, Name, Target};

    use super::*;

    const ASSEMBLY: &str = "// Generated
.version 8.0
.target sm_75
.address_size 64

.global .align 4 .b8 anon_$_9f_$_1[4] = {1};
.global .align 4 .b8 anon_$_9f_$_10[4] = {2};
.entry _Rcaller(
\t.param .align 8 .b8 _Rcaller_param_0[16]
)
{
\tcall.uni memcpy, (param0);
}
.entry _Rplain(
\t.param .align 8 .b8 _Rplain_param_0[16]
)
{
\tld.param.b64 \t%rd1, [_Rplain_param_0+8];

$L__BB7_2:
\t// begin inline asm
\tmov.b64 \t%rd2, anon_$_9f_$_10;
\tbra.uni \t$L__BB7_2; // again
}
";

    fn instance(parameter_bytes: usize) -> Instance {
        let name = Name { family: "plain", element: Kind::F32, variant: &[4] };
        Instance {
            name,
            target: Target::Sm75,
            max_threads: 64,
            min_blocks: Some(2),
            parameter_bytes,
        }
    }

    #[test]
    fn a_module_holds_only_what_its_kernel_needs() {
        let expected = ".version 8.0
.target sm_75
.address_size 64
.extern .shared .align 128 .b8 shared[];
.global .align 4 .b8 table0[4] = {2};
.visible .entry plain_f32_4(.param .align 8 .b8 parameter[16])
.maxntid 64
.minnctapersm 2
.pragma \"nounroll\";
{
ld.param.b64 %rd1, [parameter+8];
$L2:
mov.b64 %rd2, table0;
bra.uni $L2;
}
";
        assert_eq!(extract(ASSEMBLY, "_Rplain", &instance(16)).unwrap(), expected);
    }

    #[test]
    fn a_parameter_of_another_size_is_refused() {
        let error = extract(ASSEMBLY, "_Rplain", &instance(24)).unwrap_err();
        assert!(error.to_string().contains("16 bytes on the GPU but 24 on the host"), "{error}");
    }

    #[test]
    fn a_call_is_refused() {
        let error = extract(ASSEMBLY, "_Rcaller", &instance(16)).unwrap_err();
        assert!(error.to_string().contains("memcpy"), "{error}");
    }
}
