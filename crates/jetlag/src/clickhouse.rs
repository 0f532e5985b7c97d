//! The options that name a ClickHouse, and `jetlag copy-store`.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Context;
use clap::Args;
use jetlag_analysis::format;
use jetlag_store::{Address, Copied, Store, retention};

use crate::listening::BadUsage;
use crate::{inputs, render};

#[derive(Args)]
pub struct ClickHouseFlags {
    /// The HTTP interface of a ClickHouse node to keep the data in, once for each node. The user and the password
    /// come from JETLAG_CLICKHOUSE_USER and JETLAG_CLICKHOUSE_PASSWORD
    #[arg(long, value_name = "URL", help_heading = "ClickHouse")]
    clickhouse: Vec<String>,
    /// The cluster whose shards share the data, as in system.clusters
    #[arg(long, value_name = "NAME", requires = "clickhouse", help_heading = "ClickHouse")]
    clickhouse_cluster: Option<String>,
    /// It is created if need be
    #[arg(
        long,
        value_name = "NAME",
        default_value = "jetlag",
        requires = "clickhouse",
        help_heading = "ClickHouse"
    )]
    clickhouse_database: String,
    /// PEM certificates of the authorities to trust for https URLs, in place of the system's
    #[arg(long, value_name = "FILE", env = "JETLAG_CLICKHOUSE_CA_FILE", help_heading = "ClickHouse")]
    clickhouse_ca_file: Option<PathBuf>,
}

impl ClickHouseFlags {
    pub fn are_given(&self) -> bool {
        !self.clickhouse.is_empty()
    }

    pub fn address(&self) -> anyhow::Result<Address> {
        let address =
            Address::new(&self.clickhouse, self.clickhouse_cluster.as_deref(), &self.clickhouse_database);
        let mut address = address.map_err(|error| BadUsage(error.to_string()))?;
        // A Secret that was made from a file ends in a newline.
        let [user, password] = ["JETLAG_CLICKHOUSE_USER", "JETLAG_CLICKHOUSE_PASSWORD"]
            .map(|name| env::var(name).ok().map(|value| value.trim_end_matches(['\r', '\n']).to_owned()));
        if user.is_some() || password.is_some() {
            address.credentials = Some((user.unwrap_or("default".into()), password.unwrap_or_default()));
        }
        let read = |path: &PathBuf| fs::read(path).with_context(|| inputs::cannot_open(path));
        address.authority = self.clickhouse_ca_file.as_ref().map(read).transpose()?;
        Ok(address)
    }
}

#[derive(Args)]
#[command(mut_arg("clickhouse", |urls| urls.required(true)))]
pub struct CopyArguments {
    /// The folder of the embedded store. Its server must have stopped
    #[arg(long, value_name = "DIR", default_value = "jetlag-data")]
    data_dir: PathBuf,
    #[command(flatten)]
    clickhouse: ClickHouseFlags,
}

pub fn copy(arguments: &CopyArguments) -> anyhow::Result<()> {
    let (address, progress) = (arguments.clickhouse.address()?, inputs::progress_bar("Copying", Some(0))?);
    progress.set_style(indicatif::ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}")?);
    let copied = Store::copy(&arguments.data_dir, address, &|step, done, total| {
        progress.set_message(step.to_owned());
        progress.set_length(total);
        progress.set_position(done);
    });
    progress.finish_and_clear();
    let Copied { batches, skipped, new_retention } = match copied {
        Err(error) if progress.position() > 0 => {
            return Err(error).context("the copy stopped, and goes on from there when run again");
        }
        copied => copied?,
    };
    if let Some(retention) = new_retention {
        let time = match retention {
            retention::FOREVER => "ever".to_owned(),
            time => format::duration(time.0),
        };
        let warning = format!(
            "ClickHouse now keeps data for {time}, as the embedded store did. A server's --retention changes that"
        );
        render::complain("warning", &warning);
    }
    println!("Batches copied: {batches}. There already: {skipped}.");
    Ok(())
}
