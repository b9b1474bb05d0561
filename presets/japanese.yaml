format: 1
description: Japanese popular songs of the Meiji era and earlier
source: Nagai and Obata, Seiyo gakufu Nihon zokkyokushu (1895), typeset by Tom Potter for the Mutopia Project
licence: Public domain
model: models/japanese.npz
