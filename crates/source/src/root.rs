//! Folders and archives, and the source files in them.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use thiserror::Error;
use walkdir::WalkDir;
use zip::ZipArchive;

const MAX_FILE_MEBIBYTES: u64 = 4;

#[derive(Debug, Error)]
#[error("--source {}: {cause}. Name a folder of Java or Kotlin source, a source jar, or a JDK's src.zip", path.display())]
pub struct UnusableRoot {
    path: PathBuf,
    cause: String,
}

pub(crate) enum SourceRoot {
    /// Without links in its path.
    Folder(Arc<Path>),
    Archive(Arc<Path>),
    /// A name, and each file's path and text.
    Given(String, Vec<(String, String)>),
}

pub(crate) struct Entry {
    /// With forward slashes, within the container.
    pub path: String,
    container: Arc<Path>,
    content: Content,
}

enum Content {
    Loose,
    Archived(Arc<LazyArchive>),
    Given(String),
}

/// Opened again when first read from, since a folder of libraries may hold more jars than a process may open.
type LazyArchive = Mutex<Option<ZipArchive<BufReader<File>>>>;

fn is_source(path: &str) -> bool {
    path.ends_with(".java") || path.ends_with(".kt")
}

pub(crate) fn open_archive(path: &Path) -> io::Result<ZipArchive<BufReader<File>>> {
    Ok(ZipArchive::new(BufReader::new(File::open(path)?))?)
}

impl SourceRoot {
    pub fn open(path: &Path) -> Result<Self, UnusableRoot> {
        let unusable = |cause: String| UnusableRoot { path: path.to_owned(), cause };
        let real: Arc<Path> = path.canonicalize().map_err(|error| unusable(error.to_string()))?.into();
        if real.is_dir() {
            return Ok(Self::Folder(real));
        }
        match real.is_file().then(|| archived_entries(&real)) {
            Some(Ok(entries)) if !entries.is_empty() => Ok(Self::Archive(real)),
            Some(Ok(_)) => Err(unusable("this archive has no .java or .kt files".to_owned())),
            Some(Err(error)) => Err(unusable(format!("it cannot be read as an archive ({error})"))),
            None => Err(unusable("it is neither a folder nor a file".to_owned())),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Folder(path) | Self::Archive(path) => path.display().to_string(),
            Self::Given(name, _) => name.clone(),
        }
    }

    pub fn entries(&self) -> Vec<Entry> {
        match self {
            Self::Folder(folder) => folder_entries(folder),
            Self::Archive(archive) => archived_entries(archive).unwrap_or_default(),
            Self::Given(name, files) => {
                let entry = |(path, text): &(String, String)| Entry {
                    path: path.clone(),
                    container: Path::new(name).into(),
                    content: Content::Given(text.clone()),
                };
                files.iter().map(entry).collect()
            }
        }
    }
}

/// Links are not followed, since they may lead outside. Source jars in the folder count, after its own files.
fn folder_entries(folder: &Arc<Path>) -> Vec<Entry> {
    let (mut loose, mut archived) = (Vec::new(), Vec::new());
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let walk = walk.filter_entry(|file| {
        file.depth() == 0 || (file.file_name() != ".git" && file.file_name() != "node_modules")
    });
    for file in walk.flatten().filter(|file| file.file_type().is_file()) {
        let Some(path) = file.path().strip_prefix(folder).ok().and_then(Path::to_str) else { continue };
        if is_source(path) {
            let path = path.replace(std::path::MAIN_SEPARATOR, "/");
            loose.push(Entry { path, container: folder.clone(), content: Content::Loose });
        } else if path.ends_with("-sources.jar") || file.file_name() == "src.zip" {
            archived.extend(archived_entries(&file.path().into()).unwrap_or_default());
        }
    }
    loose.append(&mut archived);
    loose
}

fn archived_entries(path: &Arc<Path>) -> io::Result<Vec<Entry>> {
    let (archive, lazy) = (open_archive(path)?, Arc::<LazyArchive>::default());
    let names = archive.file_names().flatten().filter(|name| is_source(name));
    let entries = names.map(|name| Entry {
        path: name.into_owned(),
        container: path.clone(),
        content: Content::Archived(lazy.clone()),
    });
    Ok(entries.collect())
}

impl Entry {
    pub fn container(&self) -> &Path {
        &self.container
    }

    pub fn read(&self) -> io::Result<String> {
        match &self.content {
            Content::Given(text) => Ok(text.clone()),
            Content::Loose => text_of(File::open(unlinked(self.container.join(&self.path))?)?),
            Content::Archived(lazy) => {
                let mut lazy = lazy.lock().unwrap_or_else(PoisonError::into_inner);
                let archive = match &mut *lazy {
                    Some(archive) => archive,
                    closed => closed.insert(open_archive(&unlinked(self.container.to_path_buf())?)?),
                };
                text_of(archive.by_name(&self.path)?)
            }
        }
    }
}

/// A file may have been replaced since it was listed.
fn unlinked(path: PathBuf) -> io::Result<PathBuf> {
    if path.canonicalize()? == path && path.is_file() {
        Ok(path)
    } else {
        Err(io::Error::other("it is no longer a plain file, and links are not followed"))
    }
}

pub(crate) fn text_of(file: impl Read) -> io::Result<String> {
    let (limit, mut bytes) = (MAX_FILE_MEBIBYTES << 20, Vec::new());
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than {MAX_FILE_MEBIBYTES} MiB")));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
